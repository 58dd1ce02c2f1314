// Sends an answer until the computer says what became of it.

import { base64, random } from '../protocol/crypto.js';
import { explain, pauseOver, sendSigned, sleep } from '../protocol/relay.js';
import { amendPrompt, catchUp } from './receive.js';
import { isLive } from './status.js';
import { computers, entries } from './store.js';

// So it goes out at once, after 3 s and after 8 s.
const WAITS_MS = [3000, 5000, 3000];

/** @type {Set<string>} */
const underWay = new Set();

/** @param {Pick<Entry, 'pair' | 'id' | 'hash'>} prompt @param {Choice} choice */
export async function answer({ pair, id, hash }, choice) {
  // A prompt gets one answer from this phone: the first might still be taken.
  const { key } = await amendPrompt(pair, id, (entry) =>
    ({ hash, answer: entry.answer ?? { choice, nonce: base64(random(16)) } }));
  await deliver(key);
  return entries.get(key);
}

/** @param {string} key */
export async function deliver(key) {
  const { pair = '', id, hash, answer: given } = entries.get(key) ?? {};
  const computer = computers.get(pair);
  if (!computer || !given || underWay.has(key)) return;
  const { choice, nonce } = given;
  const unsettled = () => entries.all().some((entry) => entry.key === key && isLive(entry));
  let published = false;
  /** @param {string} [trouble] */
  const report = (trouble) => entries.amend(key, () => ({ answer: { choice, nonce, trouble, published } }));

  underWay.add(key);
  try {
    if (given.trouble) await report();
    for (const wait of WAITS_MS) {
      if (!unsettled()) return;
      try {
        await sendSigned(computer, 'up', { type: 'answer', id, card: hash, nonce, text: '', answers: [], ...choice });
        published = true;
      } catch (error) {
        if (!published) await report(`Not sent yet. ${explain(error)}`);
      }
      await Promise.all([sleep(wait), pauseOver(computer.relay)]);
      if (unsettled()) await catchUp(computer);
    }
    if (published) await report(`${computer.state.computer} is not responding. It may be asleep or offline.`);
  } finally {
    underWay.delete(key);
  }
}
