// What the phone tells a computer besides answers. The computer reads these when Claude next runs a hook.

import { poll, sendSigned } from '../protocol/relay.js';
import { amendPhone, computers, entries } from './store.js';

/** @param {string} pair @param {(computer: Computer, seq: number) => Partial<Computer>} [addition] */
async function sendChange(pair, addition) {
  const computer = await computers.amend(pair, (old) =>
    ({ ...addition?.(old, old.seq + 1), seq: old.seq + 1, changeEvent: undefined }));
  if (!computer) return;
  const { seq, pending, push, state } = computer;
  const changeEvent = await sendSigned(computer, 'control', {
    type: 'change',
    seq,
    settings: pending.map(({ at, ...setting }) =>
      ({ ...setting, age: Math.max(0, Math.round((Date.now() - at) / 1000)) })),
    push: push && push.seq > state.seq ? push.subscription : undefined,
  });
  await computers.amend(pair, (latest) => (latest.seq === seq ? { changeEvent } : {}));
}

/** @param {string} pair @param {string} key @param {string | null} value */
export const changeSetting = (pair, key, value) => sendChange(pair, ({ pending, state }, seq) => {
  const kind = state.settings.find((setting) => setting.key === key)?.kind ?? '';
  // A card sets out before its computer has read the change, so until then the phone keeps a silence by itself.
  const silence = ['span', 'hours'].includes(kind) && value && value !== 'off' && { hushedUntil: Infinity };
  const others = pending.filter((setting) => setting.key !== key);
  return { ...silence, pending: [...others, { key, value, seq, at: Date.now() }] };
});

/** @param {string} pair @param {Subscription} subscription */
export const shareSubscription = (pair, subscription) =>
  sendChange(pair, (_, seq) => ({ push: { subscription, seq } }));

/** @param {Computer} computer */
export async function resendIfForgotten({ id, relay, topics, seq, state, changeEvent }) {
  if (seq <= state.seq) return;
  if (!changeEvent || !(await poll(relay, [topics.control], 'all', changeEvent)).length) await sendChange(id);
}

/** @param {Computer} computer @param {string} news */
export async function forget({ id, push }, news) {
  await amendPhone(push ? { news, vapidIsStale: true } : { news });
  await computers.remove(id);
  for (const { key, pair } of entries.all()) if (pair === id) await entries.remove(key);
}

/** @param {Computer} computer */
export async function unpair(computer) {
  const told = await sendSigned(computer, 'control', { type: 'unpair' }).catch(() => false);
  const advice = told ? '' : ' It could not be told, so run “ccn devices remove” there too.';
  await forget(computer, `Removed ${computer.state.computer}.${advice}`);
}
