// The phone's side of pairing, by link or by six digits. Nothing is stored here.

import {
  base64, deriveChannel, derivePairing, exportPublic, fromBase64, hash, newSigningKeys, utf8,
} from './crypto.js';
import { opener, parse } from './envelope.js';
import { TokenError, follow, publish, relayAddress, sendSigned, sleep } from './relay.js';

const ECDH = { name: 'ECDH', namedCurve: 'P-256' };
const MEETING_MS = 600_000;
const REPLY_MS = 20_000;
const AGAIN = 'Run “ccn pair” again for a new one.';

/** @param {URLSearchParams} link @param {string} appAddress @returns {Invitation} */
export function readLink(link, appAddress) {
  if (link.get('v') !== '1') throw new Error('This link is from another version of ccn. Update ccn and this app.');
  const secret = link.get('s') ?? '';
  if (!/^[\w-]{22}$/.test(secret)) throw new Error(`This link is incomplete. ${AGAIN}`);
  const relay = { url: relayAddress(link.get('r') ?? appAddress), token: '' };
  return { secret: fromBase64(secret), relay, computerName: link.get('n') ?? '' };
}

/** @param {Invitation} invitation @param {PairingGuide} guide @returns {Promise<Computer>} */
export async function pair({ secret, relay, code }, guide) {
  const meeting = await deriveChannel(secret);
  const exchange = await crypto.subtle.generateKey(ECDH, false, ['deriveBits']);
  const signing = await newSigningKeys(false);
  const hello = utf8(JSON.stringify({
    type: 'hello',
    key: await exportPublic(exchange.publicKey),
    signing_key: await exportPublic(signing.publicKey),
    name: guide.phoneName,
  }));
  const commit = base64(await hash(hello));

  const ended = new AbortController();
  /** @param {string} reason */
  const fail = (reason) => ended.abort(new Error(reason));
  /** @type {Promise<never>} */
  const failure = new Promise((_, reject) => ended.signal.addEventListener('abort', () => reject(ended.signal.reason)));
  failure.catch(() => {});
  guide.signal.addEventListener('abort', () => fail('Cancelled.'));
  /** @template T @param {Promise<T>} work */
  const step = (work, limit = MEETING_MS, late = 'Pairing took too long. Start again.') =>
    Promise.race([failure, work, sleep(limit).then(() => Promise.reject(new Error(late)))]);

  /** @param {Channel} channel @param {string} topic @param {(message: any, payload: Bytes) => void} onMessage */
  const listen = ({ keys }, topic, onMessage) => {
    const open = opener(keys.down, 'down');
    follow(relay, {
      topics: [topic],
      since: () => 'all',
      async onEvent({ message }) {
        const payload = await open(message);
        if (payload) onMessage(parse(payload), payload);
      },
      onTrouble: (error) => error instanceof TokenError && ended.abort(error),
    }, ended.signal);
  };

  try {
    /** @type {Promise<Bytes>} */
    const offered = new Promise((resolve) => {
      let first = '';
      listen(meeting, meeting.topics.meeting, (message, payload) => {
        if (message.type === 'abort') fail(`The computer stopped pairing: ${message.reason}`);
        if (message.type !== 'offer') return;
        first ||= base64(payload);
        if (message.commit === commit && base64(payload) === first) resolve(payload);
        else fail(code ? 'This code was already used. Start again.' : `This link was already used. ${AGAIN}`);
      });
    });
    const commitment = utf8(JSON.stringify({ type: 'commit', hash: commit }));
    await step(publish(relay, meeting.topics.meeting, meeting.keys.up, commitment));
    guide.onCommitted();

    const offer = await (code ? step(offered) : step(offered, REPLY_MS, `This link has expired. ${AGAIN}`));
    const { key, name } = parse(offer);
    const theirs = await crypto.subtle.importKey('raw', fromBase64(key), ECDH, false, []);
    const shared = await crypto.subtle.deriveBits({ name: 'ECDH', public: theirs }, exchange.privateKey, 256);
    const channel = await derivePairing(new Uint8Array(shared), secret, hello, offer);
    const peer = { ...channel, relay, signingKey: signing.privateKey };
    await step(publish(relay, meeting.topics.meeting, meeting.keys.up, hello));
    if (code) await step(guide.confirm(channel.check, name));

    /** @type {Promise<ComputerState>} */
    const welcomed = new Promise((resolve) => {
      listen(channel, channel.topics.down, (message) => message.type === 'state' && resolve(message));
    });
    const subscription = await step(guide.subscription());
    await step(sendSigned(peer, 'control', { type: 'change', seq: 1, settings: [], push: subscription }));
    const state = await (code ? step(welcomed) : step(welcomed, REPLY_MS, `The computer did not finish. ${AGAIN}`));
    const push = subscription && { subscription, seq: 1 };
    return { ...peer, phoneName: guide.phoneName, state, seq: 1, pending: [], push, skew: 0, readUntil: 0 };
  } finally {
    fail('Finished.');
  }
}
