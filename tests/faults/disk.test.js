// A kill at any moment, a full disk, or another ccn must leave each file either as it was or as it should be.
import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Computer } from '../support/computer.js';
import { startPairing } from '../support/pairing.js';
import { startRelay } from '../support/relay.js';
import { needs, needsThat, which } from '../support/tools.js';
import { until } from '../support/until.js';
import { range } from '../relay/client.js';
import { NodePhone } from '../support/node-phone.js';
import { answerEveryCard, ask } from './prompts.js';

const CONFIG = '# mine\nquiet_hours = 22:00-08:00\n';
const SETTINGS = '{\n  "model": "opus"\n}\n';
const LINK = /^http\S+#v=1\S+$/;
const CALLS_THAT_WRITE = ['write', 'mkdir', 'fchmod', 'fchown', 'fsync', 'rename', 'unlink', 'rmdir', 'unlinkat'];

const configPath = (computer) => join(computer.env.CCN_HOME, 'config');
const settingsPath = (computer) => join(computer.env.CLAUDE_CONFIG_DIR, 'settings.json');
const usersFiles = (computer) => [configPath, settingsPath].map((path) => readFileSync(path(computer), 'utf8'));
const phoneNames = async (computer) => (await computer.json(['devices'])).map(({ name }) => name).sort();

/** A computer with the user's own files, and a phone that answers. */
async function start(t, env) {
  const [computer, relay] = [new Computer(t, { env }), await startRelay(t)];
  const phone = await NodePhone.pair(computer, { relay });
  answerEveryCard(phone.listen());
  writeFileSync(configPath(computer), CONFIG);
  writeFileSync(settingsPath(computer), SETTINGS);
  return { computer, relay };
}

/** Lets a phone accept the link that `pairing` prints, if it lives to print one. Resolves when it has ended. */
async function playPhone(t, pairing, name) {
  const ended = new AbortController();
  const accept = (link) => NodePhone.accept(t, link, { name, signal: ended.signal });
  const accepted = pairing.line(LINK).then(accept).catch(() => {});
  const result = await pairing.exited();
  if (result.code !== 0) ended.abort();
  return { ...result, phone: await accepted };
}

/** From the same files each time, kills `ccn ARGS` just before each system call that writes, and calls `check`. */
async function killAtEachWrite(computer, args, check, finish = (process) => process.exited()) {
  const backup = join(computer.root, 'backup');
  const atRest = () => until(() => computer.processes().length === 0, 'detached processes to finish writing');
  await atRest();
  cpSync(computer.home, backup, { recursive: true });
  let kills = 0;
  for (const call of CALLS_THAT_WRITE) {
    for (let nth = 1; ; nth++) {
      await atRest();
      for (const name of readdirSync(computer.home)) rmSync(join(computer.home, name), { recursive: true });
      cpSync(backup, computer.home, { recursive: true });
      const inject = ['-o', '/dev/null', '-e', `inject=?${call}:signal=KILL:when=${nth}`];
      const { signal } = await finish(computer.spawn(which('strace'), [...inject, computer.binary, ...args]));
      if (signal !== 'SIGKILL') break;
      kills++;
      await check(`killed at ${call} ${nth}`);
    }
  }
  assert.ok(kills >= 3, `only ${kills} kills`);
}

describe('SIGKILL', { concurrency: 2, ...needs('strace') }, () => {
  const cases = [
    [['config', 'set', 'hold_ceiling_seconds', '90']],
    [['config', 'unset', 'quiet_hours']],
    [['setup']],
    [['uninstall'], ['setup']],
  ];
  for (const [args, preparation] of cases) {
    test(`during ${args.join(' ')} leaves the old file or the new, and a second run finishes the job`, async (t) => {
      const { computer } = await start(t);
      if (preparation) await computer.ok(preparation);
      const before = usersFiles(computer);
      const seen = [];
      await killAtEachWrite(computer, args, async (when) => {
        const left = usersFiles(computer);
        await computer.ok(args);
        seen.push({ when, left, finished: usersFiles(computer) });
      });
      const after = usersFiles(computer);
      assert.notDeepEqual(after, before);
      for (const { when, left, finished } of seen) {
        assert.ok([before, after].map(String).includes(String(left)), `${when}: ${left}`);
        assert.deepEqual(finished, after, when);
      }
    });
  }

  test('during pair leaves the new phone paired or not, and the old one working', async (t) => {
    const { computer, relay } = await start(t);
    let number = 0;
    const check = async (when) => {
      assert.match(String(await phoneNames(computer)), /^Node phone(,second)?$/, when);
      assert.ok(await ask(computer, number++), when);
    };
    const finish = (pairing) => playPhone(t, pairing, 'second');
    await killAtEachWrite(computer, ['pair', '--relay', relay.url], check, finish);
  });
});

const canMount = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', '/tmp']).status === 0;
const needsMounts = needsThat(canMount, 'mount namespaces');

test('on a full disk, commands fail cleanly and hooks give way', needsMounts, async (t) => {
  const host = new Computer(t);
  const mount = 'mount -t tmpfs -o size=256k none "$0" && mkdir "$0/claude" && echo mounted && exec cat';
  const holder = host.spawn('unshare', ['-rm', 'sh', '-c', mount, host.tmp]);
  await holder.line(/mounted/);
  const disk = `/proc/${holder.pid}/root${host.tmp}`;
  const { computer, relay } = await start(t, { CCN_HOME: `${disk}/ccn`, CLAUDE_CONFIG_DIR: `${disk}/claude` });
  assert.throws(() => writeFileSync(`${disk}/filler`, Buffer.alloc(1 << 20)), { code: 'ENOSPC' });
  const files = () => readdirSync(disk, { recursive: true }).filter((name) => statSync(join(disk, name)).isFile());

  const results = [
    await computer.run(['config', 'set', 'hold_ceiling_seconds', '90']),
    await computer.run(['setup']),
    await playPhone(t, computer.start(['pair', '--relay', relay.url]), 'second'),
  ];
  for (const { code, stderr, phone } of results) {
    assert.ok(code === 1 && /No space left/.test(stderr) && !phone, stderr);
  }
  assert.deepEqual(usersFiles(computer), [CONFIG, SETTINGS]);
  assert.deepEqual(files().filter((name) => name.endsWith('.tmp')), []);
  assert.deepEqual(await phoneNames(computer), ['Node phone']);
  // Enough to run the log past the end of its last block, in the middle of a line.
  for (const number of range(40)) assert.equal(await ask(computer, number), false);

  rmSync(`${disk}/filler`);
  await computer.ok(['setup']);
  assert.ok(await ask(computer, 40));
  assert.match((await computer.json(['log'])).at(-1).subject, /prompt-40-end/);
});

test('config set, setup and pair, many at once, lose no change', async (t) => {
  const { computer, relay } = await start(t);
  const switches = ['notify_on_done', 'notify_on_error', 'follow_up', 'keep_awake', 'desktop_notifications'];
  const changes = [...switches.map((key) => [key, 'off']), ['standby_seconds', '77'], ['computer_name', 'desk']];
  const names = range(5).map((number) => `phone ${number}`);
  const pairings = await Promise.all(names.map(() => startPairing(computer, { relay })));

  await Promise.all([
    ...changes.map((change) => computer.ok(['config', 'set', ...change])),
    ...range(6).map(() => computer.ok(['setup'])),
    ...pairings.map(({ link }, number) => NodePhone.accept(t, link, { name: names[number] })),
    ...pairings.map(({ pairing }) => pairing.succeeded()),
  ]);

  const [config, settings] = usersFiles(computer);
  assert.ok(config.startsWith(CONFIG), config);
  for (const change of changes) assert.equal(config.split(`${change.join(' = ')}\n`).length, 2, config);
  assert.deepEqual(await phoneNames(computer), ['Node phone', ...names]);
  await computer.ok(['uninstall']);
  assert.equal(usersFiles(computer)[1], SETTINGS);
  await computer.ok(['setup']);
  assert.equal(usersFiles(computer)[1], settings);
});
