import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Computer } from '../support/computer.js';

function withConfig(t, content) {
  const computer = new Computer(t);
  const path = join(computer.ccnHome, 'config');
  mkdirSync(computer.ccnHome);
  writeFileSync(path, content);
  const changed = async (env) => {
    const shown = (await computer.json(['config', 'show'], { env })).filter(({ source }) => source !== 'default');
    return Object.fromEntries(shown.map(({ key, value }) => [key, value]));
  };
  return { computer, path, changed };
}

test('the file as people type it means the same as a clean one', async (t) => {
  const expected = {
    follow_up: 'off',
    quiet_hours: '22:00-08:00',
    notify_when_present: 'on',
    hold_ceiling_seconds: '120',
    computer_name: 'C# box',
  };
  for (const content of [
    'follow_up = off\nquiet_hours = 22:00-08:00\nnotify_when_present = on\nhold_ceiling_seconds = 120\ncomputer_name = C# box\n',
    '\ufeffFollow_Up=FALSE\r\n  QUIET_HOURS = 22:00 - 8:00 # sleep\r\n\r\nnotify-when-present\t=\tYes\r\nhold_ceiling_seconds = "120"\r\ncomputer_name = "C# box" # mine',
    "follow_up = 0#no\rquiet_hours = “22:00–08:00”\rnotify_when_present\u00a0=\u00a01\rhold_ceiling_seconds = 2 min\rcomputer_name = 'C# box'\r",
  ]) {
    assert.deepEqual(await withConfig(t, content).changed(), expected);
  }
});

test('a bad line costs only its own key, and is named', async (t) => {
  const { computer, changed } = withConfig(t, 'folow_up = off\nhold_ceiling_seconds = 5\nnonsense\nkeep_awake = off\n');
  assert.deepEqual(await changed(), { keep_awake: 'off' });
  const { stderr } = await computer.run(['config', 'show']);
  assert.match(stderr, /line 1[^]*did you mean follow_up[^]*line 2.*30 to 3600[^]*line 3/);
  assert.match(
    (await withConfig(t, Buffer.from('\ufefffollow_up = off\n', 'utf16le')).computer.run(['config'])).stderr,
    /not UTF-8/,
  );
});

test('the environment wins over the file, unless its value is bad', async (t) => {
  const { computer, changed } = withConfig(t, 'presence = away\nstandby_seconds = 60\n');
  const env = { CCN_PRESENCE: 'Present', CCN_STANDBY_SECONDS: 'soon' };
  assert.deepEqual(await changed(env), { presence: 'present', standby_seconds: '60' });
  assert.match(await computer.ok(['config', 'show'], { env }), /^presence +present +environment +\w/m);
});

test('set and unset keep comments, order and line endings', async (t) => {
  const { computer, path } = withConfig(t, '\ufeff# mine\r\nFollow_Up=off   # why\r\nkeep_awake = off\r\nunknown = 1');
  await computer.ok(['config', 'set', 'follow_up', 'YES']);
  await computer.ok(['config', 'set', 'computer_name', 'a #1']);
  await computer.ok(['config', 'unset', 'keep_awake']);
  assert.equal(
    readFileSync(path, 'utf8'),
    '\ufeff# mine\r\nFollow_Up=on   # why\r\nunknown = 1\r\ncomputer_name = "a #1"\r\n',
  );
  assert.equal(await computer.ok(['config', 'get', 'computer_name']), 'a #1\n');
  assert.equal(await computer.ok(['config', 'path']), `${path}\n`);
});

test('a wrong key or value changes nothing, and exits 2', async (t) => {
  const { computer, path } = withConfig(t, '');
  const cases = [
    [['quiet', 'off'], /quiet_hours/],
    [['standby_seconds', '90000'], /0 to 86000/],
    [['relay_url', 'https://a:secret@relay.invalid'], /^(?!.*secret).*no password/],
  ];
  for (const [words, message] of cases) {
    const { code, stderr } = await computer.run(['config', 'set', ...words]);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  assert.equal(readFileSync(path, 'utf8'), '');
});

test('a span of do-not-disturb ends by itself, and later edits do not restart it', async (t) => {
  const { computer, path } = withConfig(t, 'do_not_disturb = 2h\n');
  const isSilenced = async () => (await computer.json(['status'])).silenced;
  assert.equal(await isSilenced(), true);
  utimesSync(path, new Date(), new Date(Date.now() - 3 * 3600_000));
  assert.equal(await isSilenced(), false);
  await computer.ok(['config', 'set', 'keep_awake', 'off']);
  assert.equal(await isSilenced(), false);
  await computer.ok(['config', 'set', 'do_not_disturb', '30m']);
  assert.equal(await isSilenced(), true);
});

test('quiet hours follow the local clock, across midnight and a daylight-saving change', async (t) => {
  const { computer } = withConfig(t, 'quiet_hours = 23:40-00:20\n');
  const now = new Date();
  const clock = (minutes) => `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, '0')}`;
  const minute = now.getUTCHours() * 60 + now.getUTCMinutes();
  const day = Math.floor((now - Date.UTC(now.getUTCFullYear(), 0, 1)) / 86_400_000);
  // A zone in which standard time is `standard` minutes past midnight now, and summer time starts `shift` minutes past it.
  const zone = (standard, shift) => {
    const west = minute - standard;
    const offset = `${west < 0 ? '-' : ''}${clock(Math.abs(west))}`;
    return shift === undefined ? `AAA${offset}` : `AAA${offset}BBB,${day}/${clock(shift)},${day}/47`;
  };
  const isSilenced = async (TZ) => (await computer.json(['status'], { env: { TZ } })).silenced;
  assert.deepEqual(
    [await isSilenced(zone(5)), await isSilenced(zone(1430)), await isSilenced(zone(30))],
    [true, true, false],
  );
  assert.deepEqual([await isSilenced(zone(1380, 1400)), await isSilenced(zone(1380, 1370))], [false, true]);
});
