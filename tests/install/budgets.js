// The budgets that do not depend on timing. They hold for the static release build, so `make budgets` runs this.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { Computer } from '../support/computer.js';
import { pairTerminalPhone } from '../support/pairing.js';
import { CCN, ROOT } from '../support/paths.js';
import { payload } from '../support/payloads.js';
import { startRelay } from '../support/relay.js';
import { STATIC_TARGET } from '../support/release.js';
import { needs, which } from '../support/tools.js';

function assertWithin(t, figure, budget, unit) {
  t.diagnostic(`${figure} of ${budget} ${unit}`);
  assert.ok(figure > 0 && figure <= budget, `${figure} ${unit} against a budget of ${budget}`);
}

test('the binary is small', (t) => assertWithin(t, statSync(CCN).size, 2_500_000, 'bytes'));

test('few crates are linked', (t) => {
  const args = ['tree', '--frozen', '--edges=normal,no-proc-macro', '--prefix=none', `--target=${STATIC_TARGET}`];
  const crates = new Set(execFileSync('cargo', args, { cwd: ROOT, encoding: 'utf8' }).match(/^(?!ccn )\S+ v\S+/gm));
  assertWithin(t, crates.size, 45, 'crates');
});

test('the app is small', async (t) => {
  const computer = new Computer(t);
  const site = join(computer.home, 'site');
  await computer.ok(['page', site]);
  const paths = readdirSync(site, { recursive: true }).map((name) => join(site, name));
  const sizes = paths.filter((path) => statSync(path).isFile()).map((path) => gzipSync(readFileSync(path)).length);
  assertWithin(t, sizes.reduce((sum, size) => sum + size), 50_000, 'bytes, each file gzipped by itself');
});

test('with nothing to do, it opens no socket and starts no thread or process', needs('strace'), async (t) => {
  // Without the client's pid, the count would depend on how many ancestors the test has.
  const computer = new Computer(t, { env: { CLAUDE_PID: String(process.pid) } });
  await pairTerminalPhone(computer, { relay: await startRelay(t) });
  const unattended = { CLAUDE_CODE_ENTRYPOINT: 'sdk-cli', CLAUDE_CODE_SESSION_ATTENDED: '0' };
  // The first prompt in a while has work to do: it looks for settings from the phone.
  await computer.hook(payload('user_prompt_submit')).succeeded();

  for (const [args, event, env] of [
    [['hook'], 'post_tool_use.bash'],
    [['hook'], 'user_prompt_submit'],
    [['hook'], 'session_end'],
    [['hook'], 'stop.background_subagent'],
    [['hook'], 'stop', unattended],
    [['config', 'show']],
  ]) {
    const trace = join(computer.tmp, 'trace');
    const input = event ? JSON.stringify(payload(event)) : '';
    await computer.spawn(which('strace'), ['-o', trace, CCN, ...args], { input, env }).succeeded();
    const calls = readFileSync(trace, 'utf8').match(/^\w+(?=\()/gm);
    const name = event ?? args.join(' ');
    assert.deepEqual(calls.filter((call) => /^(socket|clone|v?fork)/.test(call)), [], name);
    assertWithin(t, calls.length, 100, `system calls for ${name}`);
  }
});
