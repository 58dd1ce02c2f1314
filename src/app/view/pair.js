// Pairing, from a link or with six digits.

import { checkAlerts, enableAlerts, mustInstall } from '../model/alerts.js';
import { APP_ADDRESS, amendPhone, computers, phone } from '../model/store.js';
import { random, sixDigits, utf8 } from '../protocol/crypto.js';
import { parse } from '../protocol/envelope.js';
import { pair, readLink } from '../protocol/pairing.js';
import { TokenError, explain, relayAddress, sleep } from '../protocol/relay.js';
import { backLink, button, field, h, plainInput } from './dom.js';

// Time to answer the browser's question, so that the computer's test alert can use the subscription.
const SUBSCRIPTION_WAIT_MS = 5000;

async function defaultRelay() {
  const health = await fetch('v1/health', { signal: AbortSignal.timeout(5000) }).then((got) => got.text(), () => '');
  return parse(health).healthy ? APP_ADDRESS.slice(0, -1) : 'https://ntfy.sh';
}

function defaultName() {
  const device = /iPhone|iPad|Android/.exec(navigator.userAgent)?.[0] ?? 'Browser';
  return phone().name ?? device;
}

const installGuide = () => h('div', 'card',
  h('h2', {}, 'Install first, to get alerts'),
  h('ol', {},
    h('li', {}, 'Tap Share, then Add to Home Screen.'),
    h('li', {}, 'Open ccn from the Home Screen.'),
    h('li', {}, 'Pair there, with the six digits that it shows.')),
  h('p', 'hint', 'If you pair here instead, cards show only while this page is open.'));

/** @param {string} title @param {string} text */
const hero = (title, text) => h('div', 'hero',
  h('img', { src: 'icon.png', alt: '' }), h('h1', { tabindex: -1 }, title), h('p', 'hint', text));

const progress = () => h('p', { class: 'progress', role: 'status' }, 'Waiting for the computer…');

/** @param {URLSearchParams} [link] @returns {View} */
export function pairScreen(link) {
  const element = h('div');
  const name = plainInput({ value: defaultName(), maxlength: 64 });
  const relay = plainInput({ type: 'url' });
  const token = plainInput({ type: 'password' });
  /** @type {Promise<string> | undefined} */
  let relayKnown;
  let attempt = new AbortController();
  let needsToken = false;

  /** @param {Child[]} children */
  const show = (...children) => {
    const back = computers.rows.size > 0 && backLink('#inbox', 'Inbox');
    element.replaceChildren(h('div', 'stack pairing', back, children));
    element.querySelector('h1')?.focus();
  };
  const cancel = button('Cancel', () => {
    attempt.abort();
    welcome();
  }, 'quiet');
  const showWaiting = () => show(hero('Pairing', ''), progress(), cancel);

  function welcome(problem = '') {
    const error = problem && h('p', { class: 'warning', role: 'alert' }, problem);
    const fields = [field('Name of this phone', name), needsToken && field('Access token', token)];
    const guide = mustInstall() && !link?.has('f') && installGuide();
    if (!link) {
      relayKnown ??= defaultRelay().then((url) => (relay.value ||= url));
      const intro = 'Run “ccn pair” on your computer and scan its QR code, or pair with six digits.';
      return show(hero('Answer Claude Code from here', intro), guide, ...fields, field('Relay', relay), error,
        button('Show a code', () => begin(), 'primary'));
    }
    try {
      const invitation = readLink(link, APP_ADDRESS);
      const text = 'You will see what Claude Code asks there, and can answer. '
        + `It all goes encrypted through ${new URL(invitation.relay.url).host}.`;
      show(hero(`Pair with ${invitation.computerName || 'this computer'}?`, text), guide, ...fields, error,
        button('Pair', () => begin(invitation), 'primary'));
    } catch (mistake) {
      link = undefined;
      welcome(explain(mistake));
    }
  }

  /** @param {string} check @param {string} computerName @returns {Promise<void>} */
  const confirm = (check, computerName) => new Promise((resolve) => show(
    hero('Type these check digits', `The terminal on ${computerName} is asking for them.`),
    h('p', { class: 'digits', 'data-check': check }, check),
    h('p', 'hint', 'Tap Confirm only once your own terminal says that it accepts them. If it does not, cancel.'),
    button('Confirm', () => {
      showWaiting();
      resolve();
    }, 'primary'),
    cancel));

  /** @param {Invitation} [invitation] Without one, this phone makes up a code. */
  async function begin(invitation) {
    const subscription = enableAlerts().catch(() => undefined);
    const { signal } = (attempt = new AbortController());
    const phoneName = name.value.trim() || defaultName();
    const code = invitation ? undefined : sixDigits(random(4));
    showWaiting();
    try {
      await relayKnown;
      const url = invitation?.relay.url ?? relayAddress(relay.value);
      const secret = invitation?.secret ?? utf8(code ?? '');
      const known = computers.all().find((other) => other.relay.url === url)?.relay.token ?? '';
      const computer = await pair({ secret, code, relay: { url, token: token.value.trim() || known } }, {
        phoneName,
        signal,
        confirm,
        subscription: () => Promise.race([subscription, sleep(SUBSCRIPTION_WAIT_MS)]),
        onCommitted: () => code && show(
          hero('Type this on your computer', 'If “ccn pair” is already showing its QR code, type the digits there.'),
          h('p', { class: 'digits', 'data-code': code }, code),
          h('pre', {}, `ccn pair ${code}${url === 'https://ntfy.sh' ? '' : ` --relay ${url}`}`),
          progress(),
          cancel),
      });
      await computers.put(computer.id, () => computer);
      await amendPhone({ name: phoneName, news: `Paired with ${computer.state.computer}.` });
      location.replace('#inbox');
      navigator.storage?.persist?.();
      checkAlerts();
    } catch (error) {
      needsToken ||= error instanceof TokenError;
      if (!signal.aborted) welcome(explain(error));
    }
  }

  welcome();
  return { element, leave: () => attempt.abort() };
}
