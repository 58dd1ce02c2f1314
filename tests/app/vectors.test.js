import assert from 'node:assert/strict';
import { createPublicKey, verify } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import {
  base64, deriveChannel, derivePairing, exportPublic, fromBase64, importSecret, newSigningKeys, random, sign, utf8,
} from '../../src/app/protocol/crypto.js';
import { opener, seal } from '../../src/app/protocol/envelope.js';
import { readLink } from '../../src/app/protocol/pairing.js';

const vectors = JSON.parse(readFileSync(new URL('../vectors/protocol.json', import.meta.url), 'utf8'));

async function openAll(key, direction, parts) {
  const open = opener(key, direction);
  const payloads = [];
  for (const part of parts) payloads.push(await open(part));
  return payloads.filter(Boolean).map(base64);
}

test('keys, topics, the pair id and the check digits', async () => {
  for (const vector of vectors.keys) {
    const { id, check, keys, topics } = await deriveChannel(fromBase64(vector.secret), fromBase64(vector.salt));
    assert.deepEqual([id, check], [vector.pair_id, vector.check]);
    for (const name of ['down', 'up', 'control', 'meeting']) assert.equal(topics[name], vector[`${name}_topic`]);
    // The keys cannot be exported, so they are compared by use.
    for (const direction of ['down', 'up']) {
      const expected = await importSecret(fromBase64(vector[`${direction}_key`]));
      const parts = await seal(keys[direction], direction, utf8('{}'));
      assert.deepEqual(await openAll(expected, direction, parts), [base64(utf8('{}'))]);
    }
  }
});

for (const { name, key, direction, parts, payload } of vectors.envelopes) {
  test(`envelope: ${name}`, async () => {
    assert.deepEqual(await openAll(await importSecret(fromBase64(key)), direction, parts), payload ? [payload] : []);
  });
}

test('a payload of any size fits the relay, and opens once however often it is repeated', async () => {
  const key = await importSecret(random(32));
  for (const [size, count] of [[1, 1], [3000, 1], [3001, 2], [65_536, 22]]) {
    const payload = random(size);
    const parts = await seal(key, 'up', payload);
    assert.equal(parts.length, count);
    assert.ok(parts.every(({ length }) => length <= 4095));
    assert.deepEqual(await openAll(key, 'up', [...parts.toReversed(), 'not base64!', ...parts]), [base64(payload)]);
  }
  assert.throws(() => seal(key, 'up', new Uint8Array(144_001)), /too long/);
});

test('the app signs as the vectors do', async () => {
  const verified = (publicKey, signed) => {
    const [point, bytes] = [publicKey, signed].map((text) => Buffer.from(text, 'base64url'));
    const [x, y] = [point.subarray(1, 33), point.subarray(33)].map(base64);
    const key = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
    const json = bytes.subarray(64).toString();
    const message = Buffer.from(`ccn v1 signed\n${json}`);
    const good = json && verify('sha256', message, { key, dsaEncoding: 'ieee-p1363' }, bytes.subarray(0, 64));
    return good ? json : null;
  };
  for (const { name, public_key, signed, json } of vectors.signed) {
    assert.equal(verified(public_key, signed), json, name);
  }

  const { json } = vectors.signed[0];
  const keys = await newSigningKeys(false);
  const signed = base64(await sign(keys.privateKey, JSON.parse(json)));
  assert.equal(verified(await exportPublic(keys.publicKey), signed), json);
});

test('a pairing follows from its transcript', async () => {
  for (const { ecdh, meeting_secret, hello, offer, pair_id, check } of vectors.pairing) {
    const channel = await derivePairing(fromBase64(ecdh), fromBase64(meeting_secret), utf8(hello), utf8(offer));
    assert.deepEqual([channel.id, channel.check], [pair_id, check]);
  }
});

test('a link names its relay, or means the address of the app', () => {
  const read = (fragment) => readLink(new URLSearchParams(fragment), 'https://localhost/ccn/');
  const good = `v=1&s=${vectors.keys[0].secret}`;
  assert.equal(read(good).relay.url, 'https://localhost/ccn');
  assert.equal(read(`${good}&r=http://127.0.0.1:8080/`).relay.url, 'http://127.0.0.1:8080');
  assert.throws(() => read(`${good}&r=http://relay.invalid`), /needs an https/);
  assert.throws(() => read(good.slice(0, -1)), /incomplete/);
  assert.throws(() => read(good.replace('v=1', 'v=2')), /another version/);
});
