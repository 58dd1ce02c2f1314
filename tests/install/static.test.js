import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { onCleanup, scratchFolder } from '../support/cleanup.js';
import { Computer, decisionOf } from '../support/computer.js';
import {
  askQuestion,
  crossBuild,
  doMainJob,
  needsStatic,
  packageRelease,
  STATIC_TARGET,
  unpack,
} from '../support/release.js';
import { needsThat } from '../support/tools.js';

const IS_ROOT = process.getuid() === 0;
const NOBODY = 65534;
const UNPRIVILEGED = IS_ROOT ? [`--setuid=${NOBODY}`, `--setgid=${NOBODY}`] : ['--map-current-user'];

/** A computer whose ccn runs without privileges, in a root folder that holds only itself and a home. */
function inEmptyChroot(t) {
  const root = scratchFolder(t);
  const home = join(root, 'home');
  chmodSync(root, 0o755);
  mkdirSync(home);
  if (IS_ROOT) execFileSync('chown', [`${NOBODY}:${NOBODY}`, home]);
  copyFileSync(crossBuild(STATIC_TARGET), join(root, 'ccn'));
  onCleanup(t, () => execFileSync('chmod', ['-R', 'u+w', home]));

  const computer = new Computer(t, { env: { HOME: '/home', CCN_HOME: undefined, CLAUDE_CONFIG_DIR: undefined } });
  computer.fakeProgram('jailed', `exec unshare ${UNPRIVILEGED.join(' ')} --root=${root} /ccn "$@"`);
  computer.binary = join(computer.bin, 'jailed');
  return { computer, makeHomeReadOnly: () => execFileSync('chmod', ['-R', 'a-w', home]) };
}

describe('the static binary', needsStatic(), () => {
  const canChroot = spawnSync('unshare', [...UNPRIVILEGED, '--root=/', 'true']).status === 0;
  const needsChroot = needsThat(canChroot, 'root or user namespaces');

  test('does the main job straight from its archive', async (t) => {
    await doMainJob(new Computer(t, { binary: unpack(t, packageRelease(t), STATIC_TARGET) }));
  });

  test('does the main job in an empty chroot, without privileges', needsChroot, async (t) => {
    await doMainJob(inEmptyChroot(t).computer);
  });

  test('leaves the prompt to the terminal when the home is read-only', needsChroot, async (t) => {
    const { computer, makeHomeReadOnly } = inEmptyChroot(t);
    await doMainJob(computer);
    makeHomeReadOnly();
    assert.equal(await decisionOf(askQuestion(computer)), null);
    assert.match(await computer.ok(['config', 'show']), /hold_ceiling_seconds/);

    const { code, stderr } = await computer.run(['setup']);
    assert.equal(code, 1);
    assert.match(stderr, /\/home\/\.claude.*denied/i);
  });
});
