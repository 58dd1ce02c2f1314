// What install.sh and install.ps1 both promise. On Linux, install.ps1 gets the Linux binary in the Windows archive.
import assert from 'node:assert/strict';
import { appendFileSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { scratchFolder } from '../support/cleanup.js';
import { Computer } from '../support/computer.js';
import { serve, serveFolder } from '../support/http.js';
import { ROOT } from '../support/paths.js';
import { needsPty, startAtTerminal } from '../support/pty.js';
import { startRelay } from '../support/relay.js';
import {
  answerQuestion,
  askQuestion,
  crossBuild,
  doMainJob,
  needsStatic,
  packageRelease,
  registeredHook,
  STATIC_TARGET,
} from '../support/release.js';
import { which } from '../support/tools.js';

const INSTALLERS = [
  {
    script: 'install.sh',
    program: 'ccn',
    target: STATIC_TARGET,
    archive: `ccn-${STATIC_TARGET}.tar.gz`,
    tools: ['curl'],
    oneLiner: (url) => ['sh', '-c', `curl -fsSL ${url}/install.sh | sh`],
  },
  {
    script: 'install.ps1',
    program: 'ccn.exe',
    target: 'x86_64-pc-windows-msvc',
    archive: 'ccn-x86_64-pc-windows-msvc.zip',
    tools: ['pwsh', 'zip'],
    // The default view wraps a message at the window's edge.
    oneLiner: (url) => [which('pwsh'), '-nop', '-c', `$ErrorView = 'NormalView'; irm ${url}/install.ps1 | iex`],
  },
];
const POWERSHELL_ENV = {
  POWERSHELL_TELEMETRY_OPTOUT: '1',
  POWERSHELL_UPDATECHECK: 'Off',
  DOTNET_EnableDiagnostics: '0',
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
};

for (const { script, program, target, archive, tools, oneLiner } of INSTALLERS) {
  /** A computer without ccn, and a release on a loopback server. */
  async function setUp(t) {
    const folder = scratchFolder(t);
    const url = await serveFolder(t, folder);
    const publish = (binary) => packageRelease(t, { target, binary, url, folder });
    publish();
    const computer = new Computer(t, { env: POWERSHELL_ENV });
    computer.binary = join(computer.home, '.local/bin', program);
    const [shell, ...args] = oneLiner(url);
    const install = (env) => computer.spawn(shell, args, { input: '', env });
    return { computer, folder, url, publish, install };
  }

  /** The installer must fail with this message, and leave the installed ccn, the hooks and no litter. */
  async function assertRefused({ computer, install }, message, env) {
    const contents = (path) => existsSync(path) && readFileSync(path, 'base64');
    const listing = (path) => (existsSync(path) ? readdirSync(path) : []);
    const state = () => [
      listing(dirname(computer.binary)),
      listing(computer.tmp),
      contents(computer.settingsPath),
      contents(computer.binary),
    ];
    const before = state();
    const { code, stderr } = await install(env).exited();
    assert.notEqual(code, 0);
    assert.match(stderr, message);
    assert.ok(JSON.stringify(state()) === JSON.stringify(before), 'something on disk changed');
  }

  describe(script, needsStatic(...tools), () => {
    test('installs from its own release, adds the hooks, and says how to go on', async (t) => {
      const { computer, install } = await setUp(t);
      const output = await install().succeeded();
      assert.match(output, /not on your PATH/);
      assert.match(output, /To pair a phone/);
      assert.equal(registeredHook(computer).command, computer.binary);
      assert.deepEqual(readdirSync(computer.tmp), []);
      await doMainJob(computer);
    });

    test('installs from a folder, into a folder with an awkward name', async (t) => {
      const { computer, folder, install } = await setUp(t);
      const destination = join(computer.home, "my tools [it's $new]");
      const output = await install({ CCN_DOWNLOAD_BASE: folder, CCN_INSTALL_DIR: destination }).succeeded();
      assert.ok(output.includes(join(folder, archive)), output);
      assert.equal(registeredHook(computer).command, join(destination, program));
    });

    test('an upgrade keeps the pairing, the hooks and a hook that is waiting', async (t) => {
      const { computer, publish, install } = await setUp(t);
      await install().succeeded();
      const phone = await doMainJob(computer);
      const settings = readFileSync(computer.settingsPath, 'utf8');
      const newer = join(computer.root, 'newer');
      copyFileSync(crossBuild(STATIC_TARGET), newer);
      appendFileSync(newer, 'a newer build');
      publish(newer);

      const waiting = askQuestion(computer);
      assert.doesNotMatch(await install().succeeded(), /To pair a phone/);
      assert.ok(readFileSync(computer.binary).equals(readFileSync(newer)));
      assert.deepEqual(readdirSync(dirname(computer.binary)), [program]);
      assert.equal(readFileSync(computer.settingsPath, 'utf8'), settings);
      await answerQuestion(phone, waiting);
      await answerQuestion(phone, askQuestion(computer));
    });

    test('an upgrade keeps the options that setup was given', async (t) => {
      const { computer, install } = await setUp(t);
      await install().succeeded();
      await computer.ok(['setup', '--portable', '--pre-tool-use']);
      const settings = readFileSync(computer.settingsPath, 'utf8');
      await install().succeeded();
      assert.equal(readFileSync(computer.settingsPath, 'utf8'), settings);
    });

    test('a download that is cut off, missing or corrupt changes nothing', async (t) => {
      const scene = await setUp(t);
      await scene.install().succeeded();
      const whole = readFileSync(join(scene.folder, archive));
      const cutting = await serve(t, (request, response) => {
        if (request.url === '/SHA256SUMS') return response.end(readFileSync(join(scene.folder, 'SHA256SUMS')));
        response.writeHead(200, { 'content-length': whole.length });
        response.write(whole.subarray(0, 100_000), () => response.destroy());
      });
      await assertRefused(scene, /cannot fetch|does not match its checksum/, { CCN_DOWNLOAD_BASE: cutting });
      await assertRefused(scene, /cannot fetch/, { CCN_DOWNLOAD_BASE: `${scene.url}/nowhere` });

      whole[100_000] ^= 1;
      writeFileSync(join(scene.folder, archive), whole);
      await assertRefused(scene, /does not match its checksum/);
    });

    test('a build that does not run here changes nothing', async (t) => {
      const scene = await setUp(t);
      await scene.install().succeeded();
      scene.computer.fakeProgram('broken', 'exit 126');
      scene.publish(join(scene.computer.bin, 'broken'));
      await assertRefused(scene, /does not run here/);
    });

    test('an installer that is cut off does nothing', async (t) => {
      const { computer, folder, install } = await setUp(t);
      const whole = readFileSync(join(folder, script), 'utf8').trimEnd();
      for (const length of [whole.length / 2, whole.length - 7, whole.length - 1]) {
        writeFileSync(join(folder, script), whole.slice(0, length));
        await install().exited();
        assert.ok(!existsSync(dirname(computer.binary)), `the first ${length} characters did something`);
      }
      writeFileSync(join(folder, script), whole);
      await install().succeeded();
    });

    test("another product's ccn is left alone, and not run", async (t) => {
      const scene = await setUp(t);
      mkdirSync(dirname(scene.computer.binary), { recursive: true });
      writeFileSync(scene.computer.binary, '#!/bin/sh\ntouch "$TMPDIR/ran"\n', { mode: 0o755 });
      await assertRefused(scene, /is another program/);
    });

    test('with no address stamped in or given, it says so', async (t) => {
      const scene = await setUp(t);
      copyFileSync(join(ROOT, script), join(scene.folder, script));
      await assertRefused(scene, /no address to download from[^]*CCN_DOWNLOAD_BASE/);
    });

    test('at a terminal it goes on to pairing', needsPty(), async (t) => {
      const { computer, url } = await setUp(t);
      const env = { CCN_RELAY_URL: (await startRelay(t)).url, TERM: 'dumb' };
      const terminal = startAtTerminal(computer, oneLiner(url), { env });
      const link = await terminal.line(/^http\S+#v=1/);
      await new Computer(t).ok(['answer', '--pair', link, '--name', 'pocket']);
      await terminal.says(/Ring through/);
      terminal.write('n\n');
      await terminal.succeeded();
      assert.match(await computer.ok(['devices']), /pocket/);
    });
  });
}
