import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { onCleanup } from '../support/cleanup.js';
import { Computer, decisionOf } from '../support/computer.js';
import { CCN, ROOT } from '../support/paths.js';
import { payload } from '../support/payloads.js';
import { needsPty, startAtTerminal } from '../support/pty.js';
import { deviceFiles, scene } from './scene.js';

const PROMPTLY_MS = 10_000;
const event = JSON.stringify(payload('permission_request.bash'));

test('garbage and wrong arguments get no decision, exit 0 and a log line', async (t) => {
  const { computer, allCards } = await scene(t);
  const inputs = [
    '',
    'hello',
    '[]',
    '{}',
    Buffer.from([0xff, 0xfe, 0]),
    '['.repeat(1e6),
    event.slice(0, -20),
    `${event}}`,
  ];
  const calls = [...inputs.map((input) => [['hook'], input]), [['hook', '--wrong'], event], [['hook', 'extra'], event]];
  for (const [args, input] of calls)
    assert.deepEqual(await computer.run(args, { input }), { code: 0, signal: null, stdout: '', stderr: '' });
  assert.equal((await computer.json(['log'])).filter(({ kind }) => kind === 'error').length, calls.length);
  assert.deepEqual(await allCards(), []);
});

test('with no phone, no captured event is held or decided', async (t) => {
  const computer = new Computer(t, { env: { CCN_DESKTOP_NOTIFICATIONS: 'off' } });
  for (const name of readdirSync(join(ROOT, 'tests/payloads'))) {
    assert.equal(await decisionOf(computer.hook(payload(name.replace(/\.json$/, ''))), PROMPTLY_MS), null, name);
  }
  assert.ok((await computer.json(['log'])).every(({ kind }) => kind !== 'error'));
});

test('a relay that is down, or accepts and never answers, does not hold the terminal', async (t) => {
  const { computer, relay } = await scene(t);
  const lastWait = async () => (await computer.json(['log'])).findLast(({ kind }) => kind === 'permission');
  await relay.process.stop();
  assert.equal(await decisionOf(computer.hook(event), PROMPTLY_MS), null);
  assert.match((await lastWait()).detail, /refused/);

  const silent = createServer((socket) => socket.on('error', () => {}).unref()).listen(relay.port, '127.0.0.1');
  await once(silent, 'listening');
  onCleanup(t, () => silent.close());
  assert.equal(await decisionOf(computer.hook(event), PROMPTLY_MS), null);
  assert.match((await lastWait()).detail, /did not answer in time/);
});

test('a damaged pairing, or one from a newer ccn, is logged and costs only that phone', async (t) => {
  const { computer, exchange } = await scene(t);
  const folder = join(deviceFiles(computer)[0], '..');
  writeFileSync(join(folder, 'a.json'), '{"v":1,"id');
  writeFileSync(join(folder, 'b.json'), '{"v":2}');
  assert.ok((await exchange(event, { action: 'allow' })).output);
  assert.match(await computer.ok(['log']), /a\.json: it is damaged[^]*b\.json: a newer ccn wrote it/);
});

test('tried by hand, it says why there is no decision', needsPty(), async (t) => {
  const sample = join(ROOT, 'tests/payloads/permission_request.bash.json');
  const terminal = startAtTerminal(new Computer(t), ['sh', '-c', '"$0" hook < "$1"', CCN, sample]);
  assert.match(await terminal.succeeded(), /no decision: no phone is paired/);
});

test('the log is capped, and keeps the newest entries', async (t) => {
  const computer = new Computer(t);
  await computer.hook('first').succeeded();
  const [entry] = await computer.json(['log']);
  for (const round of [1, 2, 3]) {
    writeFileSync(
      join(computer.ccnHome, 'log'),
      `${JSON.stringify({ v: 1, ...entry, detail: `round ${round}` })}\n`.repeat(3000),
    );
    await computer.hook(event).succeeded();
  }
  await computer.hook('last').succeeded();
  const logs = readdirSync(computer.ccnHome).filter((name) => name.startsWith('log'));
  assert.ok(logs.reduce((total, name) => total + statSync(join(computer.ccnHome, name)).size, 0) < 600_000);
  const newest = await computer.json(['log', '--last', '3']);
  assert.deepEqual([newest[0].detail, newest[1].reason, newest[2].reason], ['round 3', 'no_phone', 'error']);
});
