// The Windows build under Wine, with a Linux ccn as its relay and its phone.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { onCleanup } from '../support/cleanup.js';
import { Computer, decisionOf } from '../support/computer.js';
import { pairTerminalPhone } from '../support/pairing.js';
import { ROOT } from '../support/paths.js';
import { startRelay } from '../support/relay.js';
import { answerQuestion, askQuestion, crossBuild, doMainJob, registeredHook } from '../support/release.js';
import { needs, which } from '../support/tools.js';
import { until } from '../support/until.js';

const COMPILER = 'x86_64-w64-mingw32-gcc';
const windowsPath = (path) => `Z:${path.replaceAll('/', '\\')}`;

describe('on Windows', needs('wine', 'wineserver', COMPILER), () => {
  const host = new Computer({ after });
  const drive = join(host.home, 'wine/drive_c');
  const wine = { WINEPREFIX: join(host.home, 'wine'), WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mscoree,mshtml=' };
  const inWine = { env: { ...host.env, ...wine }, stdio: 'ignore' };
  const compile = (source, ...args) => execFileSync(which(COMPILER), [join(ROOT, 'tests/cross', source), ...args]);

  before(() => {
    execFileSync('mkdir', [wine.WINEPREFIX]);
    // One server throughout, since it is what remembers the last input.
    execFileSync(which('wineserver'), ['--persistent'], inWine);
    onCleanup(host.t, () => spawnSync(which('wineserver'), ['--kill'], inWine));
    execFileSync(which('wine'), ['wineboot', '--init'], inWine);
    const library = join(drive, 'windows/system32/bcryptprimitives.dll');
    if (!existsSync(library)) compile('process-prng.c', '-shared', '-o', library);
    compile('move-mouse.c', '-o', join(drive, 'move-mouse.exe'));
    copyFileSync(crossBuild('x86_64-pc-windows-gnu', 'debug/ccn.exe'), join(drive, 'Program Files/ccn.exe'));
  });

  function windowsComputer(t, redirection = '') {
    const computer = new Computer(t, { env: { ...wine, TMPDIR: host.tmp, XDG_RUNTIME_DIR: host.tmp } });
    computer.env.CCN_HOME = windowsPath(computer.ccnHome);
    computer.env.CLAUDE_CONFIG_DIR = windowsPath(computer.claudeDir);
    computer.fakeProgram('ccn-in-wine', `exec ${which('wine')} 'C:\\Program Files\\ccn.exe' "$@" ${redirection}`);
    computer.binary = join(computer.bin, 'ccn-in-wine');
    return computer;
  }

  test('setup registers a path with a space and backslashes, and uninstall restores the file', async (t) => {
    const computer = windowsComputer(t);
    const original = '{\r\n\t"theme": "dark"\r\n}\r\n';
    writeFileSync(computer.settingsPath, original);
    await computer.ok(['setup']);
    assert.equal(registeredHook(computer).command, 'C:\\Program Files\\ccn.exe');
    await computer.ok(['uninstall']);
    assert.equal(readFileSync(computer.settingsPath, 'utf8'), original);
  });

  test("settings are kept in the user's AppData", async (t) => {
    const computer = windowsComputer(t);
    delete computer.env.CCN_HOME;
    assert.match(await computer.ok(['config', 'path']), /^C:\\users\\.*\\AppData\\.*ccn.config\s*$/);
    await computer.ok(['config', 'set', 'quiet_hours', '22:00-08:00']);
    await computer.ok(['config', 'set', 'hold_ceiling_seconds', '90']);
    assert.equal((await computer.ok(['config', 'get', 'quiet_hours'])).trim(), '22:00-08:00');
  });

  test('the hook has a question answered', (t) => doMainJob(windowsComputer(t)));

  test('garbage gets no decision', async (t) => assert.equal(await decisionOf(windowsComputer(t).hook('{"a')), null));

  test('uninstall stops the built-in relay, and a hook revives it', async (t) => {
    // Unlike Windows, Wine hands its own standard error to a detached child, which would keep the pipe open.
    const computer = windowsComputer(t, '2>/dev/null');
    const phone = await pairTerminalPhone(computer, { args: ['--local', '--host', '127.0.0.1'] });
    await computer.ok(['uninstall']);
    const hook = askQuestion(computer);
    await until(async () => (await phone.run(['answer', '--list'])).stdout.includes('Which framework'));
    await answerQuestion(phone, hook);
  });

  test('moving the mouse ends a hold', async (t) => {
    const computer = windowsComputer(t);
    const phone = await pairTerminalPhone(computer, { relay: await startRelay(t) });
    const hook = askQuestion(computer, { CLAUDE_CODE_ENTRYPOINT: 'cli' });
    await phone.start(['answer']).says(/Which framework/);
    assert.ok(hook.running);

    execFileSync(which('wine'), ['C:\\move-mouse.exe'], inWine);
    assert.equal(await decisionOf(hook), null);
    assert.match(await computer.ok(['log', '--json']), /keyboard/);
  });
});
