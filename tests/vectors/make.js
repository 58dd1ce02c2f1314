// Writes protocol.json from docs/protocol.md alone: it shares no code with the app or the binary.
// Run it with `node tests/vectors/make.js`. Only the signatures differ between runs.

import { createCipheriv, createECDH, createHash, createPrivateKey, hkdfSync, sign } from 'node:crypto';
import { writeFileSync } from 'node:fs';

const text = (bytes) => Buffer.from(bytes).toString('base64url');
const hash = (data) => createHash('sha256').update(data).digest();
const fixed = (name, length) => createHash('shake256', { outputLength: length }).update(name).digest();
const derive = (secret, salt, label, length) =>
  Buffer.from(hkdfSync('sha256', secret, salt, `ccn v1 ${label}`, length));

function keys(secret, salt) {
  const topic = (label) => `ccn-${derive(secret, salt, `${label} topic`, 16).toString('hex')}`;
  return {
    secret: text(secret),
    salt: text(salt),
    down_key: text(derive(secret, salt, 'down key', 32)),
    up_key: text(derive(secret, salt, 'up key', 32)),
    down_topic: topic('down'),
    up_topic: topic('up'),
    control_topic: topic('control'),
    meeting_topic: topic('meeting'),
    pair_id: derive(secret, salt, 'pair id', 8).toString('hex'),
    check: String(derive(secret, salt, 'check', 4).readUInt32BE() % 1e6).padStart(6, '0'),
  };
}

const KEY = fixed('envelope key', 32);

function part(plain, { key = KEY, direction = 'down', version = 1, id = 'id', number = 0, count = 1 } = {}) {
  const salt = fixed(`salt ${text(hash(plain))} ${direction} ${version} ${id} ${number} ${count}`, 24);
  const header = Buffer.concat([Buffer.of(version), fixed(id, 12), Buffer.of(number, count), salt]);
  const material = derive(key, salt, 'envelope', 44);
  const cipher = createCipheriv('aes-256-gcm', material.subarray(0, 32), material.subarray(32));
  cipher.setAAD(Buffer.concat([header, Buffer.from(direction[0])]));
  return Buffer.concat([header, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

function flipped(bytes, index) {
  const copy = Buffer.from(bytes);
  copy[index < 0 ? copy.length + index : index] ^= 1;
  return copy;
}

function envelopes() {
  const short = Buffer.from('{"type":"removed"}');
  const full = Buffer.from(JSON.stringify({ type: 'padding', text: 'x'.repeat(2972) }));
  // The cut falls inside a character, so parts must be joined as bytes.
  const long = Buffer.from(JSON.stringify({ type: 'padding', text: '漢'.repeat(1010) }));
  const halves = [long.subarray(0, 3000), long.subarray(3000)];
  const [first, second] = halves.map((half, number) => part(half, { number, count: 2 }));
  const one = part(short);
  const vector = (name, parts, payload = null, direction = 'down') => (
    { name, key: text(KEY), direction, parts: parts.map(text), payload: payload && text(payload) }
  );
  return [
    vector('one part, down', [one], short),
    vector('one part, up', [part(short, { direction: 'up' })], short, 'up'),
    vector('a full part', [part(full)], full),
    vector('two parts', [first, second], long),
    vector('two parts, reordered', [second, first], long),
    vector('two parts, one repeated', [first, first, second], long),
    vector('reflected up', [one], null, 'up'),
    vector('reflected down', [part(short, { direction: 'up' })]),
    vector('another key', [part(short, { key: fixed('another key', 32) })]),
    vector('another version, sealed as such', [part(short, { version: 2 })]),
    vector('changed version', [flipped(one, 0)]),
    vector('changed id', [flipped(one, 1)]),
    vector('changed part numbers', [flipped(first, 13), flipped(second, 13)]),
    vector('changed number of parts', [Buffer.from(first).fill(1, 14, 15)]),
    vector('changed salt', [flipped(one, 15)]),
    vector('changed ciphertext', [flipped(one, 39)]),
    vector('changed tag', [flipped(one, -1)]),
    vector('truncated tag', [one.subarray(0, -1)]),
    vector('truncated header', [one.subarray(0, 20)]),
    vector('empty', [Buffer.alloc(0)]),
    vector('missing part', [first]),
    vector('missing part, the other repeated', [second, second]),
    vector('parts of different messages', [first, part(halves[1], { id: 'other', number: 1, count: 2 })]),
    vector('part number past the end', [part(short, { number: 1 })]),
    vector('no parts', [part(short, { count: 0 })]),
    vector('49 parts', Array.from({ length: 49 }, (_, number) => part(Buffer.from(' '), { number, count: 49 }))),
  ];
}

function keyPair(name) {
  const ecdh = createECDH('prime256v1');
  ecdh.setPrivateKey(fixed(name, 32));
  return ecdh;
}

function signature(signer, message) {
  const point = signer.getPublicKey();
  const [x, y, d] = [point.subarray(1, 33), point.subarray(33), signer.getPrivateKey()].map(text);
  const key = createPrivateKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y, d } });
  return sign('sha256', Buffer.from(message), { key, dsaEncoding: 'ieee-p1363' });
}

const SIGNER = keyPair('signing key');

function signed() {
  const json = '{"type":"change","seq":2,"settings":[{"key":"computer_name","value":"caffè ☕","seq":2,"age":0}]}';
  const by = (signer, prefix) => Buffer.concat([signature(signer, prefix + json), Buffer.from(json)]);
  const good = by(SIGNER, 'ccn v1 signed\n');
  const vector = (name, bytes, accepted = null) => (
    { name, public_key: text(SIGNER.getPublicKey()), signed: text(bytes), json: accepted }
  );
  return [
    vector('a change', good, json),
    vector('wrong signer', by(keyPair('another signing key'), 'ccn v1 signed\n')),
    vector('signed without the prefix', by(SIGNER, '')),
    vector('changed signature', flipped(good, 40)),
    vector('changed text', flipped(good, -4)),
    vector('a signature of zeros', Buffer.from(good).fill(0, 0, 64)),
    vector('no signature', Buffer.from(json)),
    vector('truncated', good.subarray(0, 63)),
  ];
}

function pairing(meetingSecret) {
  const [phone, computer] = ['phone', 'computer'].map((side) => keyPair(`${side} ${text(meetingSecret)}`));
  const hello = JSON.stringify(
    { type: 'hello', key: text(phone.getPublicKey()), signing_key: text(SIGNER.getPublicKey()), name: 'Téléphone' },
  );
  const offer = JSON.stringify(
    { type: 'offer', commit: text(hash(hello)), key: text(computer.getPublicKey()), name: 'laptop' },
  );
  const ecdh = phone.computeSecret(computer.getPublicKey());
  const { pair_id, check } = keys(Buffer.concat([ecdh, meetingSecret]), Buffer.concat([hash(hello), hash(offer)]));
  return { ecdh: text(ecdh), meeting_secret: text(meetingSecret), hello, offer, pair_id, check };
}

const meetingSecrets = [fixed('link', 16), Buffer.from('012345')];
const vectors = {
  keys: [...meetingSecrets.map((secret) => keys(secret, Buffer.alloc(0))), keys(fixed('pair', 48), fixed('salt', 64))],
  envelopes: envelopes(),
  signed: signed(),
  pairing: meetingSecrets.map(pairing),
};
writeFileSync(new URL('protocol.json', import.meta.url), `${JSON.stringify(vectors, null, 2)}\n`);
