// Starts the app, and chooses the screen from the address's fragment.

import { checkAlerts, tendAlerts } from './model/alerts.js';
import { connectAll } from './model/connections.js';
import { waiting } from './model/status.js';
import { amendPhone, computers, listeners, load, phone } from './model/store.js';
import { explain } from './protocol/relay.js';
import { computersScreen } from './view/computers.js';
import { button, h, icon, list, setText } from './view/dom.js';
import { inboxScreen } from './view/inbox.js';
import { pairScreen } from './view/pair.js';
import { settingsScreen } from './view/settings.js';
import { soundNewCards } from './view/sound.js';
import { steadily } from './view/steady.js';

const TICK_MS = 1000;
const SLEPT_MS = 5000;

const main = h('main');
const news = h('div', { role: 'status' });
const count = h('span', 'count');
const tabs = [
  h('a', { href: '#inbox' }, icon('inbox'), 'Inbox', count),
  h('a', { href: '#computers' }, icon('computer'), 'Computers'),
];
const navigation = h('nav', {}, tabs);
const showNews = list(news, (/** @type {string} */ text) =>
  ({ element: h('div', 'news', h('p', {}, text), button('OK', dismissNews, 'quiet')) }));

/** @type {URLSearchParams | undefined} The pairing link, which lives only here. */
let link;
/** @type {View | undefined} */
let screen;
let screenName = '';
let lastTick = Date.now();
/** An error that nothing expected. It is not stored, since the storage may be what failed. */
let mishap = '';

function dismissNews() {
  if (!mishap) amendPhone({ news: '' });
  mishap = '';
  render();
}

function takeLink() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (!fragment.has('v')) {
    link = undefined;
    return;
  }
  link = fragment;
  history.replaceState(null, '', '#add');
}

/** @returns {[name: string, build: () => View]} */
function route() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const computer = computers.get(fragment.get('computer') ?? '');
  const card = fragment.get('card') ?? '';
  if (fragment.has('add') || !computers.rows.size) return [`pair ${link}`, () => pairScreen(link)];
  if (computer) return [`computer ${computer.id}`, () => settingsScreen(computer)];
  if (fragment.has('computers') || fragment.has('computer')) return ['computers', computersScreen];
  return [`inbox ${card}`, () => inboxScreen(card)];
}

function render() {
  const [name, build] = route();
  steadily(() => {
    if (name !== screenName) {
      screen?.leave?.();
      screenName = name;
      screen = build();
      main.replaceChildren(news, screen.element);
      scrollTo(0, 0);
      main.querySelector('h1')?.focus({ preventScroll: true });
    }
    showNews([mishap || phone().news || ''].filter(Boolean));
    screen?.update?.();
  });
  navigation.hidden = name.startsWith('pair');
  tabs.forEach((tab, index) => tab.setAttribute('aria-current', String(name.startsWith('computer') === index > 0)));
  const { length } = waiting();
  if (count.textContent !== String(length || '')) navigator.setAppBadge?.(length).catch(() => {});
  setText(count, String(length || ''));
  document.title = length ? `(${length}) ccn` : 'ccn';
}

function refresh() {
  connectAll();
  render();
  soundNewCards();
  tendAlerts();
}

async function wake() {
  lastTick = Date.now();
  if (document.hidden) return;
  await load();
  connectAll(true);
  checkAlerts();
}

async function start() {
  takeLink();
  // A meta tag cannot forbid framing, and a frame could lure a tap onto "Allow".
  if (top !== self) throw new Error('ccn does not run inside another page.');
  await load();
  document.body.replaceChildren(main, navigation);
  listeners.add(refresh);
  refresh();
  checkAlerts();

  addEventListener('hashchange', () => {
    takeLink();
    render();
  });
  addEventListener('online', () => connectAll(true));
  addEventListener('unhandledrejection', ({ reason }) => (mishap = explain(reason)));
  document.addEventListener('visibilitychange', wake);
  navigator.serviceWorker?.addEventListener('message', ({ data }) => location.replace(data));
  navigator.serviceWorker?.startMessages();
  setInterval(() => {
    // A jump means that the phone slept, or that its clock was set.
    if (Math.abs(Date.now() - lastTick) > SLEPT_MS) wake();
    lastTick = Date.now();
    if (!document.hidden) refresh();
  }, TICK_MS);
}

start().catch((error) => document.body.replaceChildren(h('main', {}, h('p', 'warning', explain(error)))));
