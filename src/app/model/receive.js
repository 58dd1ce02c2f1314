// Applies what computers send. Any message may come twice, or out of order.

import { base64, hash } from '../protocol/crypto.js';
import { opener, parse } from '../protocol/envelope.js';
import { poll } from '../protocol/relay.js';
import { forget } from './changes.js';
import { byAge, isLive, relayTime } from './status.js';
import { computers, entries } from './store.js';

const OVERLAP_SECONDS = 120;
const HISTORY_LENGTH = 30;
const HISTORY_MS = 7 * 86_400_000;
const EMPTY_CARD = { title: '', blocks: [], questions: [], actions: [], always: [] };

/** @type {Map<string, ReturnType<typeof opener>>} */
const openers = new Map();

/** @param {string} pair @param {string} id @param {(entry: Entry) => Partial<Entry>} change */
export function amendPrompt(pair, id, change) {
  const key = `${pair} ${id}`;
  return entries.put(key, (entry = { key, pair, id, received: Date.now() }) => ({ ...entry, ...change(entry) }));
}

/** @param {RelayEvent} event */
export async function receive({ topic, message: envelope, time }) {
  const computer = computers.all().find(({ topics }) => topics.down === topic);
  if (!computer) return;
  const open = openers.get(topic) ?? opener(computer.keys.down, 'down');
  openers.set(topic, open);
  const payload = await open(envelope);
  if (!payload) return;
  const lineEnd = payload.indexOf(10);
  const message = parse(lineEnd < 0 ? payload : payload.slice(0, lineEnd));

  if (message.type === 'card') {
    const line = payload.slice(lineEnd + 1);
    const card = { card: { ...EMPTY_CARD, ...parse(line) }, hash: base64(await hash(line)), time };
    await amendPrompt(computer.id, message.id, (entry) => ({
      ...(entry.card ? {} : card),
      deadline: time + message.ttl,
      soundAt: entry.soundAt ?? (message.sound && time > (computer.hushedUntil ?? 0) ? time : undefined),
    }));
  } else if (message.type === 'closed') {
    await amendPrompt(computer.id, message.id, ({ closed }) => ({ closed: closed ?? { ...message, time } }));
  } else if (message.type === 'state') {
    await computers.amend(computer.id, ({ state, pending: before, hushedUntil = 0 }) => {
      if (message.at < state.at) return {};
      const pending = before.filter(({ seq }) => seq > message.seq);
      return { state: message, pending, hushedUntil: pending.length ? hushedUntil : Math.min(hushedUntil, time + 2) };
    });
  } else if (message.type === 'removed') {
    await forget(computer, `${computer.state.computer} removed this phone.`);
  }
}

/** The `since` that covers all that these computers may have sent unseen. @param {string[]} pairs */
export function unread(pairs) {
  const spans = pairs.map((pair) => relayTime(pair) - (computers.get(pair)?.readUntil ?? 0));
  const longest = Math.max(0, ...spans);
  return longest > 86_400 ? 'all' : `${Math.ceil(longest) + OVERLAP_SECONDS}s`;
}

/** Reads without a stream, and shrugs off a relay that cannot be reached. @param {Computer} computer */
export async function catchUp({ id, relay, topics }) {
  for (const event of await poll(relay, [topics.down], unread([id])).catch(() => [])) await receive(event);
}

export async function trimHistory() {
  const over = entries.all().filter((entry) => !entry.card || !isLive(entry)).sort(byAge).reverse();
  for (const [index, { key, received }] of over.entries()) {
    const age = Date.now() - received;
    // A recent one has to stay, or its card would look new if the relay repeated it.
    if (age > HISTORY_MS || (index >= HISTORY_LENGTH && age > 3_600_000)) await entries.remove(key);
  }
}
