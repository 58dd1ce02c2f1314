// The phone's one Web Push subscription, which all its computers share.

import { base64, exportPublic, fromBase64, newSigningKeys } from '../protocol/crypto.js';
import { shareSubscription } from './changes.js';
import { isLive } from './status.js';
import { APP_ADDRESS, amendPhone, computers, entries, phone } from './store.js';

/** @param {ServiceWorkerRegistration} registration */
async function subscribe({ pushManager }) {
  let { vapid } = phone();
  let current = await pushManager.getSubscription();
  if (!vapid || phone().vapidIsStale) {
    await current?.unsubscribe();
    current = null;
    // Computers sign their pushes with this key, so unlike the others it has to be extractable.
    const keys = await newSigningKeys(true);
    const { d = '' } = await crypto.subtle.exportKey('jwk', keys.privateKey);
    vapid = { publicKey: await exportPublic(keys.publicKey), privateKey: d };
    await amendPhone({ vapid, vapidIsStale: false, subscription: undefined });
  }
  const options = { userVisibleOnly: true, applicationServerKey: fromBase64(vapid.publicKey) };
  const active = current ?? await pushManager.subscribe(options);
  /** @param {PushEncryptionKeyName} name */
  const key = (name) => base64(new Uint8Array(active.getKey(name) ?? new ArrayBuffer(0)));
  return {
    endpoint: active.endpoint,
    p256dh: key('p256dh'),
    auth: key('auth'),
    vapid_public: vapid.publicKey,
    vapid_private: vapid.privateKey,
    app: APP_ADDRESS,
  };
}

/**
 * Makes sure of a subscription, and hands it to each computer that lacks it.
 * @param {ServiceWorkerRegistration} registration @returns {Promise<Subscription>}
 */
export const renewSubscription = (registration) => navigator.locks.request(APP_ADDRESS, async () => {
  const subscription = await subscribe(registration);
  await amendPhone({ subscription });
  const lacking = computers.all().filter(({ push }) =>
    JSON.stringify(push?.subscription) !== JSON.stringify(subscription));
  // A change that cannot be sent now stays pending, and goes at the next connection.
  await Promise.allSettled(lacking.map(({ id }) => shareSubscription(id, subscription)));
  return subscription;
});

/** @param {ServiceWorkerRegistration} registration */
export async function closeStaleNotifications(registration) {
  for (const notification of await registration.getNotifications()) {
    const entry = entries.all().find(({ id }) => id === notification.tag);
    if (entry && (entry.answer || !isLive(entry))) notification.close();
  }
}
