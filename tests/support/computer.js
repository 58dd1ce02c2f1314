import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onCleanup, scratchFolder } from './cleanup.js';
import { CCN } from './paths.js';
import { Process } from './process.js';
import { SYSTEM_PATH } from './tools.js';
import { DEADLINE_MS } from './until.js';

/** A scratch home with a cleared environment: nothing run here can reach the developer's own set-up. */
export class Computer {
  constructor(t, { env = {}, binary = CCN } = {}) {
    this.t = t;
    this.binary = binary;
    this.root = scratchFolder(t);
    this.home = join(this.root, 'home');
    this.bin = join(this.root, 'bin');
    this.tmp = join(this.root, 'tmp');
    this.ccnHome = join(this.home, 'ccn');
    this.claudeDir = join(this.home, '.claude');
    this.settingsPath = join(this.claudeDir, 'settings.json');
    for (const folder of [this.claudeDir, this.bin, this.tmp]) mkdirSync(folder, { recursive: true });
    this.env = {
      PATH: `${this.bin}:${SYSTEM_PATH}`,
      LANG: 'C.UTF-8',
      HOME: this.home,
      TMPDIR: this.tmp,
      XDG_RUNTIME_DIR: this.tmp,
      DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${this.tmp}/no-system-bus`,
      CCN_HOME: this.ccnHome,
      CLAUDE_CONFIG_DIR: this.claudeDir,
      ...env,
    };
    // A built-in relay is detached, so only ccn knows its pid.
    onCleanup(t, () => spawnSync(this.binary, ['uninstall', '--purge'], { env: this.env, timeout: DEADLINE_MS }));
  }

  /** Starts any program here. A variable that `env` sets to undefined is left out. */
  spawn(program, args = [], { env, ...options } = {}) {
    return new Process(this.t, program, args, { cwd: this.home, env: { ...this.env, ...env }, ...options });
  }

  /** Starts ccn. */
  start(args, options) {
    return this.spawn(this.binary, args, options);
  }

  /** Runs ccn to its end: `{code, signal, stdout, stderr}`. */
  run(args, options) {
    return this.start(args, { input: '', ...options }).exited();
  }

  /** Runs ccn, which must succeed, and returns standard output. */
  ok(args, options) {
    return this.start(args, { input: '', ...options }).succeeded();
  }

  async json(args, options) {
    return JSON.parse(await this.ok([...args, '--json'], options));
  }

  /** Starts `ccn hook` on an event, or on raw text or bytes. */
  hook(event, env) {
    const raw = typeof event === 'string' || Buffer.isBuffer(event);
    return this.start(['hook'], { input: raw ? event : JSON.stringify(event), env });
  }

  /** Writes the status file that the client with this pid would keep. */
  writeStatus(pid, status) {
    mkdirSync(join(this.claudeDir, 'sessions'), { recursive: true });
    writeFileSync(join(this.claudeDir, 'sessions', `${pid}.json`), JSON.stringify(status));
  }

  /** Puts a shell script first on this computer's PATH. */
  fakeProgram(name, script) {
    writeFileSync(join(this.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  /** The `{pid, command}` of each live process that has this home, detached ones included. Linux only. */
  processes() {
    const rows = execFileSync('ps', ['-eo', 'pid=,args='], { encoding: 'utf8' }).matchAll(/^ *(\d+) (.*)$/gm);
    return [...rows]
      .map(([, pid, command]) => ({ pid: Number(pid), command }))
      .filter(({ pid }) => environmentOf(pid).includes(`=${this.home}`));
  }
}

function environmentOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8');
  } catch {
    return ''; // It has just exited, or is someone else's.
  }
}

/** What a hook decided, or null if it printed nothing. It must exit 0. */
export async function decisionOf(hook, timeout) {
  const output = await hook.succeeded(timeout);
  return output === '' ? null : JSON.parse(output);
}
