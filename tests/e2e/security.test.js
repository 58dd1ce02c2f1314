import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { sign } from '../../src/app/protocol/crypto.js';
import { seal } from '../../src/app/protocol/envelope.js';
import { Computer, decisionOf } from '../support/computer.js';
import { pairTerminalPhone, startPairing } from '../support/pairing.js';
import { payload } from '../support/payloads.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/until.js';
import { closingOf, decided, deviceFiles, picking, scene, stored, storedDevice } from './scene.js';

const post = (relay, topic, body) => fetch(`${relay.url}/${topic}`, { method: 'POST', body });

test('nothing that the relay stores holds the question, the answer or a name', async (t) => {
  const { exchange, relay, phone } = await scene(t, { env: { CCN_COMPUTER_NAME: 'workstation' } });
  await exchange(payload('permission_request.question_single'), picking([0]));
  const events = await stored(relay, Object.values(phone.peer.topics).join(','));
  assert.ok(events.length >= 5);
  const visible = events.map(
    (event) => JSON.stringify(event) + Buffer.from(event.message, 'base64url').toString('latin1'),
  );
  assert.doesNotMatch(visible.join(), /framework|React|workstation|project/);
});

test('forged, replayed, reflected and home-made answers are ignored', async (t) => {
  const { computer, relay, phone, nextCard } = await scene(t);
  const earlierHook = computer.hook(payload('permission_request.bash'));
  const earlier = await nextCard();
  const earlierAllow = await phone.sealAnswer(earlier, { action: 'allow' });
  await post(relay, phone.peer.topics.up, earlierAllow);
  await earlierHook.succeeded();

  const hook = computer.hook(payload('permission_request.bash'));
  const prompt = await nextCard();
  const answer = { type: 'answer', id: prompt.id, card: prompt.hash, nonce: 'forged', action: 'allow' };
  const { channel } = storedDevice(computer).app;
  const fromFiles = (key) =>
    crypto.subtle.importKey('raw', Buffer.from(key, 'base64url'), 'HKDF', false, ['deriveBits']);
  const stranger = await crypto.subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, false, ['sign']);
  const genuine = await phone.sealAnswer(prompt, { action: 'allow' });
  const attempts = [
    JSON.stringify(answer),
    earlierAllow,
    genuine.slice(0, 60) + (genuine[60] === 'A' ? 'B' : 'A') + genuine.slice(61),
    await phone.sealAnswer({ ...prompt, hash: Buffer.alloc(32).toString('base64url') }, { action: 'allow' }),
    ...(await stored(relay, channel.down_topic)).map(({ message }) => message),
    ...(await seal(phone.peer.keys.down, 'down', await sign(phone.peer.signingKey, answer))),
    ...(await seal(await fromFiles(channel.up_key), 'up', Buffer.from(JSON.stringify(answer)))),
    ...(await seal(await fromFiles(channel.up_key), 'up', await sign(stranger.privateKey, answer))),
  ];
  for (const attempt of attempts) await post(relay, channel.up_topic, attempt);
  // The same key from the files does work under the phone's own signature, so the refusals above are for the signature.
  const [signed] = await seal(
    await fromFiles(channel.up_key),
    'up',
    await sign(phone.peer.signingKey, { ...answer, action: 'deny' }),
  );
  await post(relay, channel.up_topic, signed);
  assert.equal(decided({ output: await decisionOf(hook) }).behavior, 'deny');
});

test('an answer that comes late does nothing to the next prompt', async (t) => {
  const { computer, phone, nextCard, exchange } = await scene(t);
  const hook = computer.hook(payload('permission_request.bash'));
  const prompt = await nextCard();
  hook.kill();
  await closingOf(prompt);
  await phone.answerOnce(prompt, { action: 'allow' });
  assert.equal(decided(await exchange(payload('permission_request.bash'), { action: 'deny' })).behavior, 'deny');
});

test('a used pairing link is refused', async (t) => {
  const [computer, first, second] = [new Computer(t), new Computer(t), new Computer(t)];
  const { link, pairing } = await startPairing(computer, { relay: await startRelay(t, { tls: true }) });
  await first.ok(['answer', '--pair', '-'], { input: `${link}\n` });
  await pairing.succeeded();
  const { code, stderr } = await second.run(['answer', '--pair', link]);
  assert.equal(code, 1);
  assert.match(stderr, /used already/);
  assert.equal((await computer.json(['devices'])).length, 1);
});

test('a removed phone can neither answer the open prompt nor read the next', async (t) => {
  const { computer, relay, phone, nextCard } = await scene(t);
  const kept = await pairTerminalPhone(computer, { relay, name: 'Kept' });
  await nextCard();
  const open = computer.hook(payload('permission_request.bash'));
  const prompt = await nextCard();
  await computer.ok(['devices', 'remove', 'node phone']);
  await phone.answerOnce(prompt, { action: 'allow' });
  await kept.ok(['answer', 'deny']);
  assert.equal(decided({ output: await decisionOf(open) }).behavior, 'deny');

  const before = await stored(relay, phone.peer.topics.down);
  const next = computer.hook(payload('permission_request.web_fetch'));
  await kept.ok(['answer', 'allow']);
  await next.succeeded();
  assert.deepEqual(await stored(relay, phone.peer.topics.down), before);
});

test('a phone cannot replay a change, move the relay, or aim pushes at another address', async (t) => {
  const { computer, relay, phone, change } = await scene(t);
  const pickUp = () => computer.run(['doctor']);
  const setting = (key) => computer.json(['config', 'get', key]);
  await change(2, {
    follow_up: 'off',
    relay_url: 'https://relay.invalid',
    unattended: 'on',
    standby_seconds: '999999',
  });
  await pickUp();
  const sources = await Promise.all(['follow_up', 'relay_url', 'unattended', 'standby_seconds'].map(setting));
  assert.deepEqual(
    sources.map(({ source }) => source),
    ['phone', 'default', 'default', 'default'],
  );

  await computer.ok(['config', 'set', 'follow_up', 'on']);
  await post(relay, phone.peer.topics.control, (await stored(relay, phone.peer.topics.control)).at(-1).message);
  const keys = await crypto.subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, true, ['sign']);
  const point = Buffer.from(await crypto.subtle.exportKey('raw', keys.publicKey)).toString('base64url');
  const { d } = await crypto.subtle.exportKey('jwk', keys.privateKey);
  const push = {
    endpoint: 'https://push.apple.com.invalid/x',
    p256dh: point,
    auth: d,
    vapid_public: point,
    vapid_private: d,
    app: relay.url,
  };
  await change(3, {}, { push });
  await pickUp();
  assert.equal((await setting('follow_up')).source, 'file');
  assert.deepEqual([storedDevice(computer).app.push, storedDevice(computer).app.push_status], [null, 'refused']);
});

test('with every kind turned off from the phone, turning one on there brings its next prompt', async (t) => {
  const { computer, change, exchange } = await scene(t);
  const kinds = ['question', 'permission', 'done', 'error'];
  await change(2, Object.fromEntries(kinds.map((kind) => [`notify_on_${kind}`, 'off'])));
  await computer.hook(payload('session_start')).succeeded();
  await until(async () => (await computer.ok(['config', 'get', 'notify_on_error'])) === 'off\n');
  await change(3, { notify_on_permission: 'on' });
  assert.ok((await exchange(payload('permission_request.bash'), { action: 'allow' })).output);
});

test('keys are private, and stay out of the log; a detached process gets no API key', async (t) => {
  const { computer, relay, nextCard } = await scene(t);
  const hook = computer.hook(payload('permission_request.bash'), { ANTHROPIC_API_KEY: 'made-up' });
  await nextCard();
  await relay.process.stop(); // The errand then keeps trying, long enough to be looked at.
  hook.kill();
  await hook.exited();
  const [errand] = await until(() => computer.processes().length > 0 && computer.processes());
  assert.doesNotMatch(readFileSync(`/proc/${errand.pid}/environ`, 'utf8'), /made-up/);
  for (const path of [...deviceFiles(computer), join(computer.ccnHome, 'log')])
    assert.equal(statSync(path).mode & 0o777, 0o600);
  const { up_key, down_key, up_topic } = storedDevice(computer).app.channel;
  const log = await computer.ok(['log', '--json']);
  assert.ok([up_key, down_key, up_topic].every((secret) => !log.includes(secret)));
});
