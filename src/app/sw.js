// The service worker: opens the app offline, shows pushes, and answers from their buttons.

import { answer } from './model/answers.js';
import { newestPage, saveCopy } from './model/offline.js';
import { closeStaleNotifications, renewSubscription } from './model/push.js';
import { catchUp } from './model/receive.js';
import { statusOf } from './model/status.js';
import { APP_ADDRESS, computers, load } from './model/store.js';
import { opener, parse } from './protocol/envelope.js';
import { sleep } from './protocol/relay.js';

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const { registration } = worker;

/** @param {string} title @param {NotificationOptions & {actions?: object[]}} options */
const notify = (title, options) =>
  registration.showNotification(title, { icon: 'icon.png', badge: 'badge.png', ...options });

/** @param {string} text */
async function showPush(text) {
  const { title = 'Claude is waiting', body, tag, data } = parse(text).notification ?? {};
  // Whatever fails, show something: a browser revokes a subscription whose pushes stay silent.
  await load().catch(() => {});
  const computer = computers.get(data?.pair);
  /** @type {SealedAlert & {type?: string}} */
  const alert = parse(computer && await opener(computer.keys.down, 'down')(data.sealed));
  if (alert.type === 'alert') {
    const { buttons = [] } = alert;
    // Some of the options would pass for all of them.
    const fit = buttons.length <= Reflect.get(Notification, 'maxActions');
    const actions = fit ? buttons.map(({ label }, index) => ({ action: String(index), title: label })) : [];
    await notify(alert.title, { body: alert.body, tag: alert.id, actions, data: { pair: data.pair, alert } });
  } else {
    await notify(title, { body, tag, data: { alert: { id: tag } } });
  }
  if (computer) await catchUp(computer);
  await closeStaleNotifications(registration);
}

/** @param {string} pair @param {SealedAlert} alert @param {number} index */
async function pressButton(pair, alert, index) {
  await load();
  const { action, answers } = alert.buttons[index];
  const entry = await answer({ pair, id: alert.id, hash: alert.card }, answers ? { action, answers } : { action });
  const status = entry && statusOf(entry);
  if (status && status.state !== 'taken') await notify(alert.title, { body: status.text, data: { alert } });
}

/** @param {string} id */
async function openCard(id = '') {
  const windows = await worker.clients.matchAll({ type: 'window', includeUncontrolled: true });
  const open = windows.find(({ url }) => url.startsWith(APP_ADDRESS));
  const fragment = `#card=${encodeURIComponent(id)}`;
  open?.postMessage(fragment);
  await (open ? open.focus() : worker.clients.openWindow(APP_ADDRESS + fragment));
}

worker.addEventListener('install', (event) => event.waitUntil(saveCopy().then(() => worker.skipWaiting())));

worker.addEventListener('fetch', (event) => {
  const { request } = event;
  const path = request.url.startsWith(APP_ADDRESS) && request.url.slice(APP_ADDRESS.length).split(/[?#]/)[0];
  if (request.mode === 'navigate' && (path === '' || path === 'index.html')) {
    event.respondWith(newestPage().then((page) => page ?? fetch(request)));
    // Cards come first. An update that fails is tried again at the next launch.
    event.waitUntil(sleep(2000).then(saveCopy).catch(() => {}));
  } else if (path && path.includes('.')) {
    // A relay may share this address, but its topics have no dot.
    event.respondWith(caches.match(request.url).then((file) => file ?? fetch(request)));
  }
});

worker.addEventListener('push', (event) => {
  // Safari gives a declarative push no data, and shows it by itself.
  if (event.data || !Reflect.get(event, 'notification')) event.waitUntil(showPush(event.data?.text() ?? ''));
});

worker.addEventListener('notificationclick', (event) => {
  const { pair, alert } = event.notification.data ?? {};
  event.notification.close();
  event.waitUntil(event.action && pair ? pressButton(pair, alert, Number(event.action)) : openCard(alert?.id));
});

worker.addEventListener('pushsubscriptionchange', (event) => {
  event.waitUntil(load().then(() => renewSubscription(registration)));
});
