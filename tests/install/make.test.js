import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { Computer } from '../support/computer.js';
import { CCN, ROOT } from '../support/paths.js';
import { needsPty, startAtTerminal } from '../support/pty.js';
import { doMainJob, registeredHook } from '../support/release.js';

const makeArgs = (target) => ['-C', ROOT, target, `CCN_BIN=${CCN}`];
const make = (computer, target) => computer.spawn('make', makeArgs(target), { input: '' });

function assertNothingLeft(computer) {
  assert.deepEqual(computer.processes(), []);
  assert.deepEqual(readdirSync(computer.tmp), []);
  assert.deepEqual(readdirSync(computer.home, { recursive: true }), ['.claude']);
}

test('make install puts ccn in ~/.local/bin with its hooks', async (t) => {
  const computer = new Computer(t);
  computer.binary = join(computer.home, '.local/bin/ccn');
  assert.match(await make(computer, 'install').succeeded(), /To pair a phone/);
  assert.equal(registeredHook(computer).command, computer.binary);
  await doMainJob(computer);
});

test("make install leaves another product's ccn alone", async (t) => {
  const computer = new Computer(t);
  const foreign = join(computer.home, '.local/bin/ccn');
  mkdirSync(dirname(foreign), { recursive: true });
  writeFileSync(foreign, 'another program');
  const { code, stderr } = await make(computer, 'install').exited();
  assert.notEqual(code, 0);
  assert.match(stderr, /is another program/);
  assert.equal(readFileSync(foreign, 'utf8'), 'another program');
  assert.ok(!existsSync(computer.settingsPath));
});

test('make install says when another ccn comes first on the PATH', async (t) => {
  const computer = new Computer(t);
  computer.fakeProgram('ccn', 'exit 1');
  assert.match(await make(computer, 'install').succeeded(), new RegExp(`runs ${computer.bin}/ccn, not this one`));
});

test('make demo chooses by itself without a terminal, and leaves nothing', needsPty(), async (t) => {
  const computer = new Computer(t);
  assert.match(await make(computer, 'demo').succeeded(), /"answers":\{"Which framework\?":"React"\}/);
  assertNothingLeft(computer);
});

test('make demo lets the person at the terminal choose', needsPty(), async (t) => {
  const computer = new Computer(t);
  const terminal = startAtTerminal(computer, ['make', ...makeArgs('demo')]);
  await terminal.says(/Use Vue/);
  terminal.write('2\n');
  assert.match(await terminal.succeeded(), /"answers":\{"Which framework\?":"Vue"\}/);
  assertNothingLeft(computer);
});

test('make demo leaves nothing after Ctrl-C', needsPty(), async (t) => {
  const computer = new Computer(t);
  const terminal = startAtTerminal(computer, ['make', ...makeArgs('demo')]);
  await terminal.says(/Use Vue/);
  terminal.write('\x03');
  await terminal.exited();
  assertNothingLeft(computer);
});
