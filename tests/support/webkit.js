import { onCleanup } from './cleanup.js';
import { Computer } from './computer.js';
import { freePort } from './http.js';
import { needs, which } from './tools.js';
import { until } from './until.js';

export const needsWebKit = (...tools) => needs('WebKitWebDriver', 'Xvfb', ...tools);

/** The app in WebKitGTK, the nearest thing on Linux to an iPhone, driven over WebDriver. */
export class WebKitPhone {
  static async open(t) {
    const host = new Computer(t);
    const screen = host.spawn(which('Xvfb'), ['-displayfd', '1', '-nolisten', 'unix', '-screen', '0', '600x1000x24']);
    const env = { DISPLAY: `:${await screen.line(/^\d+$/)}`, WEBKIT_DISABLE_COMPOSITING_MODE: '1', NO_AT_BRIDGE: '1' };
    const port = await freePort();
    const driver = host.spawn(which('WebKitWebDriver'), [`--port=${port}`], { env });
    const phone = new WebKitPhone(`http://127.0.0.1:${port}`);
    await until(() => phone.command('GET', 'status').catch(() => false), () => `an answer from ${driver}`);
    const capabilities = { alwaysMatch: { acceptInsecureCerts: true } };
    const { sessionId } = await phone.command('POST', 'session', { capabilities });
    phone.url += `/session/${sessionId}`;
    onCleanup(t, () => fetch(phone.url, { method: 'DELETE' }));
    await phone.command('POST', 'window/rect', { width: 390, height: 900 });
    return phone;
  }

  constructor(url) {
    this.url = url;
  }

  async command(method, path, body) {
    const response = await fetch(`${this.url}/${path}`, { method, body: body && JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebDriver refused ${path}: ${value.error} ${value.message}`);
    return value;
  }

  goto(url) {
    return this.command('POST', 'url', { url });
  }

  reload() {
    return this.command('POST', 'refresh', {});
  }

  /** Runs a function in the page. */
  evaluate(script, ...args) {
    return this.command('POST', 'execute/sync', { script: `return (${script})(...arguments)`, args });
  }

  text() {
    return this.evaluate(() => document.body.innerText);
  }

  async #waitFor(probe, what) {
    return until(probe, what).catch(async (error) => {
      throw new Error(`${error.message}\n--- the phone shows\n${await this.text()}`);
    });
  }

  shows(text) {
    return this.#waitFor(async () => (await this.text()).includes(text), `"${text}"`);
  }

  /** Waits for a usable control whose first line or label starts with `name`, and returns its WebDriver path. */
  async #control(selector, name) {
    const find = (selector, name) => {
      const control = [...document.querySelectorAll(selector)].find((each) =>
        (each.getAttribute('aria-label') ?? each.labels?.[0]?.innerText ?? each.innerText).trim().startsWith(name)
        && !each.matches(':disabled, .settling *, fieldset:disabled *') && each.getClientRects().length > 0);
      control?.scrollIntoView({ block: 'center' });
      return control;
    };
    const element = await this.#waitFor(() => this.evaluate(find, selector, name), `the control "${name}"`);
    return `element/${Object.values(element)[0]}`;
  }

  async tap(name) {
    await this.command('POST', `${await this.#control('button, a, input', name)}/click`, {});
  }

  async type(label, text) {
    const box = await this.#control('input, textarea', label);
    await this.command('POST', `${box}/clear`, {});
    await this.command('POST', `${box}/value`, { text });
  }

  async pair(link) {
    await this.goto(link);
    await this.tap('Pair');
    await this.shows('Paired with');
    await this.tap('OK');
  }
}
