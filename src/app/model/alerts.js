// Whether this phone can be alerted while the app is closed, and how to mend it.

import { explain } from '../protocol/relay.js';
import { closeStaleNotifications, renewSubscription } from './push.js';
import { waiting } from './status.js';
import { amendPhone, changed, computers, entries, phone } from './store.js';

const IS_APPLE = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1;

/** @type {ServiceWorkerRegistration | undefined} */
let registration;
let workerRefused = !navigator.serviceWorker;
let failure = '';
let renewedAfterLoss = false;
let staleHandled = false;
let lastUnanswered = '';

/** @type {Promise<void> | undefined} Browsers refuse a worker under a certificate that was clicked through. */
let registering;
const register = () => (registering ??= (async () => {
  try {
    await navigator.serviceWorker.register('sw.js', { type: 'module' });
    registration = await navigator.serviceWorker.ready;
  } catch {
    registration = await navigator.serviceWorker?.getRegistration().catch(() => undefined);
    workerRefused = !registration;
  }
})());

/** An iPhone gives Web Push only to an installed app, whose storage is not Safari's. */
export const mustInstall = () => IS_APPLE && !workerRefused && !matchMedia('(display-mode: standalone)').matches;

const canPush = () => !workerRefused && 'PushManager' in self && 'Notification' in self;

export async function checkAlerts() {
  await register();
  let subscription;
  if (registration && canPush() && Notification.permission === 'granted') {
    failure = '';
    subscription = await renewSubscription(registration).catch((error) => void (failure = explain(error)));
  }
  changed();
  return subscription;
}

/** Call it straight from a tap, or the browser will not ask. */
export async function enableAlerts() {
  if (canPush()) await Notification.requestPermission();
  return checkAlerts();
}

export async function repairAlerts() {
  if (canPush() && Notification.permission === 'granted') await amendPhone({ vapidIsStale: true });
  return enableAlerts();
}

/** @param {Computer} computer */
const pushStatus = ({ push, state }) => (push && push.seq > state.seq ? 'pending' : state.push);

/** Follows up on what the store now says. */
export function tendAlerts() {
  const { vapidIsStale = false } = phone();
  if (vapidIsStale && !staleHandled) checkAlerts();
  staleHandled = vapidIsStale;
  if (!renewedAfterLoss && computers.all().some((computer) => pushStatus(computer) === 'gone')) {
    renewedAfterLoss = true;
    amendPhone({ vapidIsStale: true });
  }
  const unanswered = `${entries.rows.size} ${waiting().map(({ answer }) => !answer)}`;
  if (!registration || !canPush() || unanswered === lastUnanswered) return;
  lastUnanswered = unanswered;
  closeStaleNotifications(registration);
}

/** @param {Computer} computer @returns {AlertHealth} */
function pushHealth(computer) {
  /** @param {string} text @param {string} [remedy] */
  const off = (text, remedy) => ({ working: false, text, remedy });
  if (mustInstall()) return off('Alerts need the installed app: tap Share, then Add to Home Screen, and pair there.');
  if (!canPush()) {
    return off('This browser cannot get alerts from this address, so keep the app open. For alerts on a locked '
      + 'phone, run “ccn pair” again and take the ntfy doorbell, or use a relay with a trusted certificate.');
  }
  if (Notification.permission === 'denied') {
    return off('Notifications are blocked. Allow them for this app in the phone’s settings.');
  }
  if (Notification.permission === 'default') return off('Alerts are off.', 'Turn on alerts');
  if (failure) return off(`Alerts could not be set up: ${failure}`, 'Repair alerts');
  const status = pushStatus(computer);
  if (status === 'ok') return { working: true, text: 'Alerts are on.' };
  if (status === 'pending') return { working: true, text: 'Alerts start with Claude’s next prompt.' };
  if (status === 'none' && !computer.push) return off('Setting up alerts…');
  return off('The computer’s alerts are not getting through. “ccn doctor” there says why.', 'Repair alerts');
}

/** @param {Computer} computer @returns {AlertHealth} */
export function alertHealth(computer) {
  const health = pushHealth(computer);
  return health.working || !computer.state.doorbell
    ? health
    : { ...health, working: true, text: 'Alerts come through the ntfy app.' };
}
