import assert from 'node:assert/strict';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { onCleanup, scratchFolder } from './cleanup.js';
import { startPairing } from './pairing.js';
import { SYSTEM_PATH, needs, which } from './tools.js';
import { DEADLINE_MS } from './until.js';

/** Test options for a test that opens the app, and may need other programs too. */
export const needsPhone = (...tools) => needs('chromium', ...tools);

/** No other host resolves, so neither the browser nor a default address can reach beyond this machine. */
const ONLY_LOOPBACK = 'MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE 127.0.7.1';

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

/** The app in Chromium at phone size. `page` and `context` are Playwright's, for whatever is not here. */
export class Phone {
  /** `options` go to Playwright's context: `colorScheme`, `viewport`, `userAgent`, `permissions` and so on. */
  static async open(t, options = {}) {
    const home = scratchFolder(t);
    const context = await chromium.launchPersistentContext(join(home, 'profile'), {
      executablePath: which('chromium'),
      env: { PATH: SYSTEM_PATH, HOME: home, LANG: 'C.UTF-8' },
      args: ['--disable-gpu', `--host-resolver-rules=${ONLY_LOOPBACK}`],
      viewport: { width: 390, height: 844 },
      isMobile: true,
      hasTouch: true,
      ignoreHTTPSErrors: true,
      ...options,
    });
    context.setDefaultTimeout(DEADLINE_MS);
    const errors = [];
    context.on('weberror', (error) => errors.push(error.error().stack));
    context.on('console', (line) => /Content Security Policy/.test(line.text()) && errors.push(line.text()));
    onCleanup(t, async () => {
      await context.close();
      assert.deepEqual(errors, [], 'the app raised errors');
    });
    return new Phone(context);
  }

  constructor(context) {
    this.context = context;
    [this.page] = context.pages();
  }

  /** Opens a link from `ccn pair`, and taps "Pair". */
  async pair(link, { name, token } = {}) {
    await this.page.goto(link);
    if (name) await this.type('Name of this phone', name);
    await this.tap('Pair');
    if (token) {
      await this.type('Access token', token);
      await this.tap('Pair');
    }
    await this.shows('Paired with');
    const news = this.page.locator('.news');
    await this.tap('OK', news);
    await news.waitFor({ state: 'detached' });
  }

  /** The cards that can be answered now, or those of them that hold `text`. */
  card(text) {
    return this.page.locator('.card[data-state=open]', { hasText: text });
  }

  /** A button or link by its whole name, or an option by its label. */
  button(name, within = this.page) {
    const option = within.locator('button.option:enabled').filter({ has: this.page.getByText(name, { exact: true }) });
    const exactly = { name: new RegExp(`^${literal(name)}( \\d+)?$`) };
    const control = within.getByRole('button', { ...exactly, disabled: false });
    return option.or(control).or(within.getByRole('link', exactly));
  }

  /** Waits for the button and taps it. With several cards up, name one: `tap('Allow', phone.card('ls'))`. */
  tap(name, within) {
    return this.#explained(this.button(name, within).tap());
  }

  /** Ticks a checkbox or radio button by its option's label. */
  tick(label, within = this.card()) {
    const option = within.locator('label.option').filter({ has: this.page.getByText(label, { exact: true }) });
    return this.#explained(option.tap());
  }

  /** Fills the box whose label holds `label`. */
  type(label, text, within = this.page) {
    return this.#explained(within.getByLabel(label).and(this.page.locator(':enabled')).fill(text));
  }

  /** Waits until this text or pattern is on the screen. */
  shows(text) {
    return this.#explained(this.page.getByText(text).filter({ visible: true }).first().waitFor());
  }

  /**
   * Waits until a prompt, as a card or in the history, is `open`, `sending`, `unconfirmed`, `taken`, `unsure`, `late`,
   * `withdrawn` or `expired`.
   */
  reaches(state) {
    return this.#explained(this.page.locator(`[data-state=${state}]`).first().waitFor());
  }

  /** Waits until no card can be answered. */
  hasNoCard() {
    return this.#explained(this.card().first().waitFor({ state: 'detached' }));
  }

  text() {
    return this.page.locator('body').innerText();
  }

  async #explained(step) {
    try {
      await step;
    } catch (error) {
      throw new Error(`${error.message}\n--- the phone shows\n${(await this.text()).slice(0, 3000)}`, { cause: error });
    }
  }
}

/** Runs `ccn pair` and pairs a phone through its link. `options` are `startPairing`'s, with `name` and `phone`. */
export async function pairPhone(computer, { name, phone, ...options } = {}) {
  phone ??= await Phone.open(computer.t);
  const { link, pairing } = await startPairing(computer, options);
  await phone.pair(link, { name, token: options.relay?.token });
  await pairing.succeeded();
  return phone;
}
