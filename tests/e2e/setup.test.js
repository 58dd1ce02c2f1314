import assert from 'node:assert/strict';
import {
  chmodSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Computer } from '../support/computer.js';
import { pairTerminalPhone } from '../support/pairing.js';
import { CCN } from '../support/paths.js';
import { payload } from '../support/payloads.js';
import { until } from '../support/until.js';

const read = (path) => readFileSync(path, 'utf8');
const handlerOf = (computer, event) => JSON.parse(read(computer.settingsPath)).hooks[event].at(-1).hooks[0];
const theirs = '{"matcher":"permission_prompt|idle_prompt","hooks":[{"type":"command","command":"ccn hook"}]}';
const rich = `{\n  "id": 12345678901234567890123,\n  "n": 1.10,\n  "s": "\\u00e8",\n  "hooks": {\n    "Notification": [${theirs}],\n    "Stop": []\n  }\n}\n`;

const FILES = {
  "unknown keys, big numbers and someone else's hook": rich,
  'tabs and CRLF': '{\r\n\t"model": "opus",\r\n\t"env": {\r\n\t\t"A": "b"\r\n\t}\r\n}\r\n',
  'a BOM': '\ufeff{\n    "model": "opus"\n}',
  minified: '{"model":"opus","hooks":{}}',
  empty: '',
  blank: '\n',
  missing: null,
};

for (const [name, original] of Object.entries(FILES)) {
  test(`${name}: setup is repeatable, and uninstall gives back the same bytes`, async (t) => {
    const computer = new Computer(t);
    if (original !== null) writeFileSync(computer.settingsPath, original);
    await computer.ok(['setup', '--pre-tool-use']);
    await computer.ok(['setup']);
    const installed = read(computer.settingsPath);
    const { hooks } = JSON.parse(installed.replace('\ufeff', ''));
    assert.ok(hooks.PermissionRequest && hooks.Stop && !hooks.PreToolUse);
    if (original?.includes('\r\n')) assert.doesNotMatch(installed, /[^\r]\n|^ /m);
    assert.match(await computer.ok(['setup']), /already/);
    assert.equal(read(computer.settingsPath), installed);
    await computer.ok(['uninstall']);
    assert.equal(existsSync(computer.settingsPath) ? read(computer.settingsPath) : null, original);
  });
}

test('what was changed after setup survives uninstall', async (t) => {
  const computer = new Computer(t);
  const original = rich.replace(',\n    "Stop": []', '');
  writeFileSync(computer.settingsPath, original);
  await computer.ok(['setup']);
  writeFileSync(computer.settingsPath, read(computer.settingsPath).replace('1.10', '2.50'));
  await computer.ok(['uninstall']);
  const left = read(computer.settingsPath);
  assert.deepEqual(JSON.parse(left), JSON.parse(original.replace('1.10', '2.50')));
  assert.match(left, /12345678901234567890123[^]*2\.50/);
});

test('a symlink stays, and its target keeps its mode; a read-only target gets the snippet', async (t) => {
  const computer = new Computer(t);
  const target = join(computer.home, 'dotfiles.json');
  writeFileSync(target, '{}\n', { mode: 0o444 });
  symlinkSync('../dotfiles.json', computer.settingsPath);
  const { code, stderr } = await computer.run(['setup']);
  assert.deepEqual([code, read(target)], [1, '{}\n']);
  assert.match(stderr, /read-only[^]*by hand[^]*"PermissionRequest"/);
  chmodSync(target, 0o664);
  await computer.ok(['setup']);
  assert.ok(lstatSync(computer.settingsPath).isSymbolicLink() && read(target).includes('PermissionRequest'));
  assert.equal(statSync(target).mode & 0o777, 0o664);
});

test('a file that the client would skip or misread is refused with its line and column', async (t) => {
  const computer = new Computer(t);
  const cases = [
    ['{\n  "a": 1\n  "b": 2\n}', /line \d, column \d/],
    ['{\n  // mine\n}', /line 2, column 3/],
    ['{\n  "a": [1,]\n}', /line 2, column \d/],
    ['{\n  "env": {"a": 1, "a": 2}\n}', /line 2, column 19: the key "a" appears twice/],
    ['{\n  "hooks": []\n}', /line 2, column 12: "hooks" must be an object/],
    ['{"hooks": {"Stop": {}}}', /line 1, column 20: "Stop" must be an array/],
    ['{\n\u00a0 "a": 1\n}', /line 2, column 1: JSON does not allow this kind of space/],
    [Buffer.from('\ufeff{}', 'utf16le'), /not UTF-8/],
  ];
  for (const [content, message] of cases) {
    writeFileSync(computer.settingsPath, content);
    const { code, stderr } = await computer.run(['setup']);
    assert.equal(code, 1);
    assert.match(stderr, message);
    assert.deepEqual(readFileSync(computer.settingsPath), Buffer.from(content));
  }
});

test('CLAUDE_CONFIG_DIR is used, and ~/.claude only without it; --print changes nothing', async (t) => {
  const computer = new Computer(t);
  const elsewhere = join(computer.home, 'elsewhere');
  assert.ok(JSON.parse(await computer.ok(['setup', '--print'])).hooks.Stop);
  await computer.ok(['setup'], { env: { CLAUDE_CONFIG_DIR: elsewhere } });
  assert.deepEqual([readdirSync(elsewhere), readdirSync(computer.claudeDir)], [['settings.json'], []]);
  await computer.ok(['setup'], { env: { CLAUDE_CONFIG_DIR: undefined } });
  assert.ok(existsSync(computer.settingsPath));
});

test('the entry runs from an awkward path, through a link whose target changes, and outlasts any wait', async (t) => {
  const computer = new Computer(t);
  const link = join(computer.home, `it's a "b\\in" $x`, 'ccn');
  mkdirSync(join(link, '..'));
  const [older, newer] = ['1', '2'].map((version) => join(computer.home, `ccn-${version}`));
  copyFileSync(CCN, older);
  symlinkSync(older, link);
  await computer.spawn(link, ['setup']).succeeded();
  for (const path of [older, link]) rmSync(path);
  copyFileSync(CCN, newer);
  symlinkSync(newer, link);
  const { command, args } = handlerOf(computer, 'PermissionRequest');
  await computer.spawn(command, args, { input: JSON.stringify(payload('permission_request.bash')) }).succeeded();
  assert.match(await computer.ok(['log']), /no_phone/);
  for (const event of ['PermissionRequest', 'Stop']) assert.ok(handlerOf(computer, event).timeout > 86_000);
});

test('portable entries find ccn where it is, do nothing where it is not, and survive an upgrade', async (t) => {
  const computer = new Computer(t);
  await computer.ok(['setup', '--portable']);
  await computer.ok(['setup', '--refresh']);
  assert.ok(!read(computer.settingsPath).includes(computer.home) && !read(computer.settingsPath).includes(CCN));
  const run = () =>
    computer
      .spawn('sh', ['-c', handlerOf(computer, 'Stop').command], { input: JSON.stringify(payload('stop')) })
      .exited();
  assert.deepEqual(await run(), { code: 0, signal: null, stdout: '', stderr: '' });
  mkdirSync(join(computer.home, '.local/bin'), { recursive: true });
  symlinkSync(CCN, join(computer.home, '.local/bin/ccn'));
  await run();
  assert.match(await computer.ok(['log']), /no_phone/);
});

test('uninstall leaves nothing running, and with --purge nothing of its own on disk', async (t) => {
  const computer = new Computer(t, { env: { CCN_HOME: undefined } });
  const foreign = join(computer.home, '.config/ccn/theirs.toml');
  mkdirSync(join(foreign, '..'), { recursive: true });
  writeFileSync(foreign, '');
  await computer.ok(['setup']);
  await pairTerminalPhone(computer, { args: ['--host', '127.0.0.1'] });
  await computer.ok(['config', 'set', 'follow_up', 'off']);
  const hook = computer.hook(payload('permission_request.bash'));
  await until(async () => (await computer.json(['status'])).waiting.length === 1);
  await computer.ok(['uninstall']);
  assert.equal(await hook.succeeded(), '');
  assert.deepEqual(computer.processes(), []);
  assert.equal((await computer.json(['devices'])).length, 1);
  await computer.ok(['uninstall', '--purge']);
  assert.deepEqual(computer.processes(), []);
  assert.deepEqual(
    readdirSync(computer.home, { recursive: true })
      .filter((path) => /ccn|json/.test(path))
      .sort(),
    ['.config/ccn', '.config/ccn/theirs.toml'],
  );
});
