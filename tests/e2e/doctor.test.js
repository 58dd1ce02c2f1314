import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Computer } from '../support/computer.js';
import { pairTerminalPhone } from '../support/pairing.js';
import { CCN } from '../support/paths.js';
import { payload } from '../support/payloads.js';
import { startNtfy, startRelay } from '../support/relay.js';
import { needs } from '../support/tools.js';
import { deviceFiles } from './scene.js';

async function healthy(t, pairing) {
  const computer = new Computer(t);
  computer.fakeProgram('claude', 'echo "2.1.358 (Claude Code)"');
  await computer.ok(['setup']);
  pairing ??= { relay: await startRelay(t) };
  await pairTerminalPhone(computer, pairing);
  return { computer, relay: pairing.relay };
}

const replaceIn = (path, from, to) => writeFileSync(path, readFileSync(path, 'utf8').replaceAll(from, to));

async function assertNamed(computer, verdict, check, pattern, env) {
  const { code, stdout } = await computer.run(['doctor', '--json'], { env });
  const found = JSON.parse(stdout).find(
    (each) => each.check === check && each.verdict === verdict && pattern.test(each.detail),
  );
  assert.ok(found?.remedy, stdout);
  assert.equal(code, verdict === 'failed' ? 1 : 0, stdout);
}

test('a working chain passes', async (t) => {
  const findings = await (await healthy(t)).computer.json(['doctor']);
  const passed = findings.filter(({ verdict }) => verdict === 'ok').map(({ check }) => check);
  for (const check of ['hooks', 'command', 'client', 'config', 'state', 'secrets', 'relay'])
    assert.ok(passed.includes(check), check);
});

const FAILURES = {
  'broken settings': ['hooks', /line 1, column/, ({ computer }) => writeFileSync(computer.settingsPath, '{,}')],
  'no hooks': ['hooks', /not set up/, ({ computer }) => rmSync(computer.settingsPath)],
  'a changed hook': ['hooks', /missing or changed/, ({ computer }) => replaceIn(computer.settingsPath, '86400', '60')],
  'hooks disabled': [
    'hooks',
    /disableAllHooks/,
    ({ computer }) => writeFileSync(join(computer.claudeDir, 'settings.local.json'), '{"disableAllHooks":true}'),
  ],
  'a missing program': ['command', /gone/, ({ computer }) => replaceIn(computer.settingsPath, CCN, '/gone/ccn')],
  'another program': [
    'command',
    /another program/,
    ({ computer }) => replaceIn(computer.settingsPath, CCN, '/bin/echo'),
  ],
  'portable hooks with no ccn to find': ['command', /missing/, ({ computer }) => computer.ok(['setup', '--portable'])],
  'an old client': ['client', /2\.1\.100 is older/, ({ computer }) => computer.fakeProgram('claude', 'echo 2.1.100')],
  'a bad setting': [
    'config',
    /line 2/,
    ({ computer }) => writeFileSync(join(computer.ccnHome, 'config'), '\npresence = here'),
  ],
  'state that cannot be written': [
    'state',
    /cannot write/,
    ({ computer }) => mkdirSync(join(computer.ccnHome, 'scratch/doctor')),
  ],
  'readable keys': ['secrets', /others can read/, ({ computer }) => chmodSync(deviceFiles(computer)[0], 0o644)],
  'no phone': ['phone', /no phone/, ({ computer }) => rmSync(deviceFiles(computer)[0])],
  'a damaged pairing': ['phone', /damaged/, ({ computer }) => writeFileSync(deviceFiles(computer)[0], '{')],
  'a relay that is down': ['relay', /refused/, ({ relay }) => relay.process.stop()],
};
for (const [name, [check, pattern, cause]] of Object.entries(FAILURES)) {
  test(`it fails for ${name}`, async (t) => {
    const made = await healthy(t);
    await cause(made);
    await assertNamed(made.computer, 'failed', check, pattern);
  });
}

test('it warns of silence, presence, the notifier, an unknown client and each state of alerts', async (t) => {
  const { computer } = await healthy(t);
  await assertNamed(computer, 'warning', 'config', /silenced/, { CCN_DO_NOT_DISTURB: 'on' });
  await assertNamed(computer, 'warning', 'presence', /no source can tell/, { CLAUDE_PID: '2147483647' });
  await assertNamed(computer, 'warning', 'presence', /tmux/, { TMUX: `${computer.tmp}/gone,1,0` });
  await assertNamed(computer, 'warning', 'desktop', /./, {
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${computer.tmp}/gone`,
  });
  computer.fakeProgram('claude', 'exit 1');
  await assertNamed(computer, 'warning', 'client', /unknown/);
  for (const [status, pattern] of [
    ['none', /only while the app is open/],
    ['gone', /dropped/],
    ['refused', /refuses/],
  ]) {
    replaceIn(deviceFiles(computer)[0], /"push_status":"\w+"/g, `"push_status":"${status}"`);
    await assertNamed(computer, 'warning', 'alerts', pattern);
  }
});

test('it fails when the computer no longer has the address that it was paired at', async (t) => {
  const { computer } = await healthy(t, { args: ['--host', '127.0.0.1'] });
  await computer.ok(['uninstall']);
  replaceIn(join(computer.ccnHome, 'relay/built-in.json'), '"listen":"127.0.0.1', '"listen":"192.0.2.1');
  await assertNamed(computer, 'failed', 'address', /no longer has the address 192\.0\.2\.1/);
});

test('it warns of a low quota, fails on a spent one, and names a refused token', needs('ntfy'), async (t) => {
  const { computer } = await healthy(t, { relay: await startNtfy(t, { dailyLimit: 8 }) });
  await assertNamed(computer, 'warning', 'quota', /messages left/);
  await computer.hook(payload('permission_request.bash', { tool_input: { command: 'x'.repeat(20_000) } })).succeeded();
  await assertNamed(computer, 'failed', 'quota', /spent/);
  assert.match(await computer.ok(['status']), /quota of \S+ is spent/);

  const relay = await startNtfy(t, { token: true });
  const guarded = (await healthy(t, { relay })).computer;
  replaceIn(deviceFiles(guarded)[0], relay.token, 'tk_wrong');
  await assertNamed(guarded, 'failed', 'relay', /401/);
});
