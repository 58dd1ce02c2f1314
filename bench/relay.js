// `ccn relay` beside ntfy, each with 1,000 open streams.
import { setTimeout as sleep } from 'node:timers/promises';
import { openSocket, range, rawGet, rawPost } from '../tests/relay/client.js';
import { startNtfy, startRelay } from '../tests/support/relay.js';
import { until } from '../tests/support/until.js';
import { budget, delivered, interleave, median, mib, ms } from './report.js';
import { residentKib } from './waiting.js';

const STREAMS = 1000;
const LOST_AFTER_MS = 5000;
const UNLIMITED = { 'visitor-subscription-limit': 2 * STREAMS, 'visitor-request-limit-exempt-hosts': '127.0.0.1' };

/** Each stream reads a topic of its own, and one that all of them share. */
async function load(t, relay) {
  const readers = [];
  for (const number of range(STREAMS)) {
    readers.push(await openSocket(t, relay, { send: rawGet(`/own${number},all/json`) }));
  }
  await until(() => readers.every(({ text }) => text.includes('"open"')), 'the streams to open');
  const publisher = (await openSocket(t, relay)).setNoDelay();
  let sent = 0;

  /** Milliseconds until the last of `sockets` has the message. */
  async function deliver(topic, sockets) {
    const mark = `mark${sent++}.`;
    const arrivals = sockets.map((socket) => new Promise((resolve) => {
      socket.text = '';
      socket.on('data', function look() {
        if (!socket.text.includes(mark)) return;
        resolve(performance.now());
        socket.off('data', look);
      });
    }));
    const sentAt = performance.now();
    publisher.write(rawPost(topic, mark.padStart(700, 'x')));
    const times = await Promise.race([Promise.all(arrivals), sleep(LOST_AFTER_MS, [Infinity], { ref: false })]);
    await sleep(2);
    return Math.max(...times) - sentAt;
  }
  return {
    kib: residentKib(relay.process.pid),
    toOne: () => deliver(`own${sent % STREAMS}`, [readers[sent % STREAMS]]),
    toAll: () => deliver('all', readers),
  };
}

export async function thousandStreams(t) {
  const ours = await load(t, await startRelay(t));
  const ntfy = await load(t, await startNtfy(t, { config: UNLIMITED }));
  const what = '`ccn relay`, 1,000 streams';
  const rows = [budget(`${what}: memory`, mib(ours.kib), `half of ntfy's ${mib(ntfy.kib)}`, ours.kib <= ntfy.kib / 2)];
  for (const [probe, title, rounds] of [['toOne', 'to one', 1000], ['toAll', 'to all', 30]]) {
    const samples = await interleave(rounds, { ours: ours[probe], ntfy: ntfy[probe] });
    const [figure, limit] = [samples.ours, samples.ntfy].map((times) => `${ms(median(times))}; ${delivered(times)}`);
    const isMet = median(samples.ours) <= median(samples.ntfy) && samples.ours.every(Number.isFinite);
    rows.push(budget(`${what}: a message ${title}`, figure, `ntfy's ${limit}`, isMet));
  }
  return rows;
}
