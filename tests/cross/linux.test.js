// The archives that `make dist` wrote, each under an emulator so that the host's processor does not matter.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { Computer } from '../support/computer.js';
import { ROOT } from '../support/paths.js';
import { doMainJob, unpack } from '../support/release.js';
import { needs, which } from '../support/tools.js';

const DIST = join(ROOT, 'dist');

for (const processor of ['aarch64', 'x86_64']) {
  test(`the ${processor} archive matches its checksum and does the main job`, needs(`qemu-${processor}`), async (t) => {
    execFileSync('sha256sum', ['--check', '--strict', 'SHA256SUMS'], { cwd: DIST });
    const binary = unpack(t, DIST, `${processor}-unknown-linux-musl`);
    const computer = new Computer(t);
    computer.fakeProgram('emulated', `exec ${which(`qemu-${processor}`)} ${binary} "$@"`);
    computer.binary = join(computer.bin, 'emulated');
    await doMainJob(computer);
  });
}
