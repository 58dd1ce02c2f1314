// Keeps one stream open to each relay.

import { explain, follow } from '../protocol/relay.js';
import { deliver } from './answers.js';
import { resendIfForgotten } from './changes.js';
import { receive, trimHistory, unread } from './receive.js';
import { waiting } from './status.js';
import { changed, computers } from './store.js';

/** @type {Map<string, AbortController>} */
const streams = new Map();

/** @type {Map<string, string>} For each computer, what is wrong: empty when connected, absent before that is known. */
export const troubles = new Map();

/** @param {Computer[]} group Computers that share a relay. */
function connect(group) {
  const pairs = group.map(({ id }) => id);
  const stream = new AbortController();
  let caughtUp = false;
  let relayClock = 0;
  /** @param {(computer: Computer) => Partial<Computer>} change */
  const amendAll = (change) => Promise.all(pairs.map((pair) => computers.amend(pair, change)));

  follow(group[0].relay, {
    topics: group.map(({ topics }) => topics.down),
    since: () => unread(pairs),
    async onEvent(event) {
      if (event.event === 'message') return receive(event);
      if (!event.time) return;
      relayClock = event.time;
      pairs.forEach((pair) => troubles.set(pair, ''));
      // The relay rounds its time down to the second.
      const skew = relayClock + 0.5 - Date.now() / 1000;
      await amendAll(() => (caughtUp ? { skew, readUntil: relayClock } : { skew }));
    },
    async onCaughtUp() {
      caughtUp = true;
      await amendAll(() => ({ readUntil: relayClock }));
      for (const { key, pair, answer } of waiting()) if (pairs.includes(pair) && !answer?.published) deliver(key);
      for (const computer of computers.all()) {
        if (pairs.includes(computer.id)) await resendIfForgotten(computer).catch(() => {});
      }
      await trimHistory();
    },
    onTrouble(error) {
      caughtUp = false;
      pairs.forEach((pair) => troubles.set(pair, explain(error)));
      changed();
    },
  }, stream.signal);
  return stream;
}

/** Brings the streams in line with the computers. After a sleep they may be dead without knowing, so start `afresh`. */
export function connectAll(afresh = false) {
  /** @type {Map<string, Computer[]>} */
  const byRelay = new Map();
  for (const computer of computers.all()) {
    const relay = JSON.stringify(computer.relay);
    byRelay.set(relay, [...byRelay.get(relay) ?? [], computer]);
  }
  const wanted = new Map([...byRelay].map(([relay, group]) => [relay + group.map(({ id }) => id).sort(), group]));
  for (const [name, stream] of streams) {
    if (wanted.has(name) && !afresh) continue;
    stream.abort();
    streams.delete(name);
  }
  for (const [name, group] of wanted) if (!streams.has(name)) streams.set(name, connect(group));
}
