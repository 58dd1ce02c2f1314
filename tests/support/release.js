// Releases to install from, and the check that an installed ccn does its job.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { machine } from 'node:os';
import { join } from 'node:path';
import { scratchFolder } from './cleanup.js';
import { decisionOf } from './computer.js';
import { pairTerminalPhone } from './pairing.js';
import { ROOT } from './paths.js';
import { payload } from './payloads.js';
import { startRelay } from './relay.js';
import { needs, needsThat } from './tools.js';

export const STATIC_TARGET = `${machine()}-unknown-linux-musl`;

/** Where scripts/cross-cargo.sh leaves a build. */
export const crossBuild = (target, file = 'release/ccn') => join(ROOT, 'target/cross', target, file);

/** Test options for the static binary, and for any further tools. */
export function needsStatic(...tools) {
  return { ...needs(...tools), ...needsThat(existsSync(crossBuild(STATIC_TARGET)), 'the output of `make static`') };
}

/** Packages a binary as `make dist` does, and returns the folder. `url` is stamped into the installers. */
export function packageRelease(t, { target = STATIC_TARGET, binary = crossBuild(STATIC_TARGET), url, folder } = {}) {
  folder ??= scratchFolder(t);
  const env = { PATH: process.env.PATH, CCN_BUILD_RELEASE_URL: url };
  execFileSync(join(ROOT, 'scripts/package.sh'), [folder, `${target}=${binary}`], { env });
  return folder;
}

/** Unpacks one of a release's archives outside the checkout, and returns the binary's path. */
export function unpack(t, release, target) {
  const folder = scratchFolder(t);
  execFileSync('tar', ['-xzf', join(release, `ccn-${target}.tar.gz`), '-C', folder]);
  return join(folder, 'ccn');
}

/** The handler that `ccn setup` registered for permission requests. */
export function registeredHook(computer) {
  return JSON.parse(readFileSync(computer.settingsPath, 'utf8')).hooks.PermissionRequest[0].hooks[0];
}

/** Starts the hook on a question, with the person away. */
export function askQuestion(computer, env) {
  return computer.hook(payload('permission_request.question_single'), { CCN_PRESENCE: 'away', ...env });
}

/** The phone answers, and the hook must print that answer. */
export async function answerQuestion(phone, hook) {
  await phone.ok(['answer', 'Vue']);
  const { decision } = (await decisionOf(hook)).hookSpecificOutput;
  assert.deepEqual(decision.updatedInput.answers, { 'Which framework?': 'Vue' });
}

/** Pairs the computer's ccn over TLS, and has a question answered. Returns the phone. */
export async function doMainJob(computer) {
  const phone = await pairTerminalPhone(computer, { relay: await startRelay(computer.t, { tls: true }) });
  await answerQuestion(phone, askQuestion(computer));
  return phone;
}
