// A push service on loopback that checks what a real one checks, and the browser's end of it.

import assert from 'node:assert/strict';
import { createECDH, createPublicKey, randomBytes, verify } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import ece from 'http_ece';
import { serve } from '../support/http.js';
import { Phone } from '../support/phone.js';
import { until } from '../support/until.js';

function checkToken(authorization, vapidKey, audience) {
  const [, head, claims, signature, key] = /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+), ?k=([\w-]+)$/.exec(authorization);
  const decoded = (text) => Buffer.from(text, 'base64url');
  assert.equal(key, vapidKey);
  const [x, y] = [decoded(key).subarray(1, 33), decoded(key).subarray(33)].map((half) => half.toString('base64url'));
  const publicKey = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
  const signed = Buffer.from(`${head}.${claims}`);
  assert.ok(verify('sha256', signed, { key: publicKey, dsaEncoding: 'ieee-p1363' }, decoded(signature)));
  assert.equal(JSON.parse(decoded(head)).alg, 'ES256');
  const { aud, exp, sub } = JSON.parse(decoded(claims));
  assert.equal(aud, audience);
  assert.ok(exp > Date.now() / 1000 && exp <= Date.now() / 1000 + 86_400);
  assert.match(sub, /^(https:\/\/|http:\/\/127\.0\.0\.1:)/, 'the contact is the address of the project or of the app');
}

// Chromium subscribes through Google, which a test must not reach.
function replacePushManager() {
  const revive = (stored) => stored && {
    endpoint: stored.endpoint,
    getKey: (name) => Uint8Array.from(stored[name]).buffer,
    unsubscribe: () => self.pushService('unsubscribe'),
  };
  PushManager.prototype.getSubscription = async () => revive(await self.pushService('get'));
  PushManager.prototype.subscribe = async ({ applicationServerKey }) =>
    revive(await self.pushService('subscribe', [...applicationServerKey]));
}

/** A phone that may notify, and its `service`. Set `service.reply` to `[status, headers]` to refuse pushes. */
export async function openPushPhone(t, options) {
  const service = { subscriptions: [], requests: [], reply: [201] };
  const url = await serve(t, async (request, response) => {
    const body = await buffer(request);
    service.requests.push({ headers: request.headers, body, number: request.url.slice(1) });
    response.writeHead(...(body.length > service.refuseLongerThan ? [413] : service.reply)).end();
  });

  let seen = 0;
  /** The next push, verified and decrypted. */
  service.next = async () => {
    const { headers, body, number } = await until(() => service.requests[seen], 'a push');
    seen++;
    const { keys, auth, vapidKey } = service.subscriptions[number];
    checkToken(headers.authorization, vapidKey, url);
    assert.equal(headers['content-encoding'], 'aes128gcm');
    assert.ok(body.length <= 4096);
    const text = ece.decrypt(body, { version: 'aes128gcm', privateKey: keys, authSecret: auth }).toString();
    return { headers, text, vapidKey, message: JSON.parse(text) };
  };

  let current = null;
  const phone = await Phone.open(t, { permissions: ['notifications'], ...options });
  await phone.context.exposeFunction('pushService', async (verb, key) => {
    if (verb === 'unsubscribe') current = null;
    if (verb === 'subscribe') {
      await service.delay;
      const [keys, auth] = [createECDH('prime256v1'), randomBytes(16)];
      const endpoint = `${url}/${service.subscriptions.length}`;
      current = { endpoint, p256dh: [...keys.generateKeys()], auth: [...auth] };
      service.subscriptions.push({ keys, auth, vapidKey: Buffer.from(key).toString('base64url') });
    }
    return current;
  });
  await phone.context.addInitScript(replacePushManager);
  return { phone, service };
}

/** The phone's service worker, as the system drives it. */
export async function workerOf({ context, page }) {
  const origin = new URL(page.url()).origin;
  const devtools = await context.newCDPSession(await context.newPage());
  await page.bringToFront();
  let registrationId;
  devtools.on('ServiceWorker.workerRegistrationUpdated', ({ registrations }) => {
    registrationId ??= registrations[0]?.registrationId;
  });
  await devtools.send('ServiceWorker.enable');
  await until(() => registrationId);
  const evaluate = (...args) => context.serviceWorkers().at(-1).evaluate(...args);
  const notifications = () => evaluate(async () => (await self.registration.getNotifications())
    .map(({ title, body, actions }) => ({ title, body, buttons: actions.map((action) => action.title) })));
  return {
    stop: () => devtools.send('ServiceWorker.stopAllWorkers'),
    /** Chromium can forget a notification that is listed while it is being shown, so this delivers until one stays. */
    deliver: (data) => until(async () => {
      await devtools.send('ServiceWorker.deliverPushMessage', { origin, registrationId, data });
      await sleep(1000);
      return (await notifications()).length > 0;
    }, 'a notification'),
    notifications,
    /** Taps the notification, or one of its buttons. */
    tap: (label) => evaluate(async (label) => {
      const [notification] = await self.registration.getNotifications();
      const action = notification.actions.find(({ title }) => title === label)?.action;
      const event = new self.NotificationEvent('notificationclick', { notification, action });
      // Only the browser's own events may extend the worker's life or focus a window.
      event.waitUntil = (work) => work.catch(() => {});
      self.dispatchEvent(event);
    }, label),
  };
}
