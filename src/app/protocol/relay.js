// The relay's HTTP API: publishing, polling, and a stream that mends itself.

import { sign } from './crypto.js';
import { parse, seal } from './envelope.js';

const REQUEST_MS = 15_000;
const SILENT_STREAM_MS = 100_000;
const LOST_MESSAGE_WINDOW_MS = 2000;
const QUOTA_SPENT = 42908;

export class TokenError extends Error {}

/** @type {Map<string, {until: number, length: number, error: Error}>} The pause after a 429, for each relay. */
const pauses = new Map();

/** @param {number} milliseconds @returns {Promise<undefined>} */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {unknown} error */
export const explain = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} text @returns {string} An address that the page's security policy lets it use. */
export function relayAddress(text) {
  const whole = text.includes('://') ? text.trim() : `https://${text.trim()}`;
  if (!/^(https:\/\/[^\s/@?#]+|http:\/\/(localhost|127\.0\.0\.1)(:\d+)?)(\/[^\s?#]*)?$/i.test(whole)) {
    throw new Error('The relay needs an https:// address.');
  }
  return whole.replace(/\/+$/, '');
}

/** @param {Relay} relay @param {string} path @param {RequestInit} [options] @returns {Promise<Response>} */
async function request({ url, token }, path, options, doubts = 3) {
  const pause = pauses.get(url);
  if (pause && performance.now() < pause.until) throw pause.error;
  const { host } = new URL(url);
  const response = await fetch(`${url}/${path}`, {
    cache: 'no-store',
    redirect: 'error',
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(REQUEST_MS),
    ...options,
  }).catch(() => {
    throw new Error(`Cannot reach ${host}.`);
  });
  // While another request is under way, ntfy 2.21 may refuse a good token, or find its own cache locked.
  if (doubts > 0 && (response.status === 500 || (response.status === 403 && token))) {
    await sleep(Math.random() * 50);
    return request({ url, token }, path, options, doubts - 1);
  }
  if (response.status === 429) {
    const spent = parse(await response.text()).code === QUOTA_SPENT;
    const error = new Error(spent ? `Today's quota at ${host} is spent.` : `${host} is busy.`);
    const length = Math.min(pause ? pause.length * 2 : 5000, 300_000);
    pauses.set(url, { until: performance.now() + length, length, error });
    throw error;
  }
  if ([401, 403].includes(response.status)) {
    throw new TokenError(token ? `${host} refused the access token.` : `${host} needs an access token.`);
  }
  if (!response.ok) throw new Error(`${host} answered with error ${response.status}.`);
  if (pauses.get(url) === pause) pauses.delete(url);
  return response;
}

/** @param {Relay} relay Resolves when the relay may be asked again. */
export const pauseOver = ({ url }) => sleep((pauses.get(url)?.until ?? 0) - performance.now() + 1);

/** @param {Relay} relay @param {string} topic @param {CryptoKey} key @param {Bytes} payload Returns the event id. */
export async function publish(relay, topic, key, payload) {
  let id = '';
  for (const body of await seal(key, 'up', payload)) {
    const response = await request(relay, `${topic}?firebase=no`, { method: 'POST', body });
    id = parse(await response.text()).id;
    if (!id) throw new Error(`${new URL(relay.url).host} did not answer as a relay.`);
  }
  return id;
}

/** @param {Peer} peer @param {'up' | 'control'} topic @param {object} message */
export const sendSigned = async (peer, topic, message) =>
  publish(peer.relay, peer.topics[topic], peer.keys.up, await sign(peer.signingKey, message));

/** @param {Relay} relay @param {string[]} topics @param {string} since @returns {Promise<RelayEvent[]>} */
export async function poll(relay, topics, since, id = '') {
  const response = await request(relay, `${topics}/json?poll=1&since=${since}${id && `&id=${id}`}`);
  return (await response.text()).split('\n').map(parse).filter(({ event }) => event === 'message');
}

/** @param {Relay} relay @param {Follower} follower @param {AbortController} stream @param {() => void} onSound */
async function readStream(relay, follower, stream, onSound) {
  const { signal } = stream;
  let watchdog = setTimeout(() => stream.abort(), REQUEST_MS);
  const pollForLost = async () => {
    await sleep(LOST_MESSAGE_WINDOW_MS);
    if (signal.aborted) return;
    for (const event of await poll(relay, follower.topics, follower.since())) await follower.onEvent(event);
    onSound();
    if (!signal.aborted) follower.onCaughtUp?.();
  };
  const response = await request(relay, `${follower.topics}/json?since=${follower.since()}`, { signal });
  const reader = /** @type {ReadableStream<Bytes>} */ (response.body).getReader();
  const decoder = new TextDecoder();
  let unfinished = '';
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    clearTimeout(watchdog);
    if (!value) throw new Error(`Lost the connection to ${new URL(relay.url).host}.`);
    watchdog = setTimeout(() => stream.abort(), SILENT_STREAM_MS);
    const lines = (unfinished + decoder.decode(value, { stream: true })).split('\n');
    unfinished = lines.pop() ?? '';
    for (const event of lines.map(parse)) {
      if (event.event === 'open') pollForLost().catch(() => stream.abort());
      await follower.onEvent(event);
    }
  }
}

/** Streams events until `signal` fires. @param {Relay} relay @param {Follower} follower @param {AbortSignal} signal */
export async function follow(relay, follower, signal) {
  let failures = 0;
  let stream = new AbortController();
  signal.addEventListener('abort', () => stream.abort());
  while (!signal.aborted) {
    stream = new AbortController();
    await readStream(relay, follower, stream, () => (failures = 0)).catch((error) => {
      if (!signal.aborted) follower.onTrouble(error);
    });
    stream.abort();
    await Promise.all([sleep(Math.min(500 * 2 ** failures++, 30_000)), pauseOver(relay)]);
  }
}
