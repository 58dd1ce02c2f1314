// The crate must build from what `cargo package` and git hand over, with nothing else of the checkout.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { scratchFolder } from '../support/cleanup.js';
import { Computer } from '../support/computer.js';
import { ROOT } from '../support/paths.js';
import { doMainJob } from '../support/release.js';
import { needsThat } from '../support/tools.js';

// Kept between runs, so that the dependencies are compiled once.
const BUILDS = join(ROOT, 'target/install-tests');
const VENDOR = join(BUILDS, 'vendor');

function run(program, args, options) {
  return execFileSync(program, args, { cwd: ROOT, stdio: 'pipe', encoding: 'utf8', ...options });
}

before(() => run('cargo', ['vendor', '--locked', '--offline', VENDOR]));

/** Installs with a cargo home of its own, in which the registry is the vendored copy. Returns the binary. */
function cargoInstall(t, ...source) {
  const home = scratchFolder(t);
  const config = `source.crates-io.replace-with = "local"\nsource.local.directory = ${JSON.stringify(VENDOR)}\n`;
  writeFileSync(join(home, 'config.toml'), config);
  const env = { ...process.env, CARGO_HOME: home, CARGO_TARGET_DIR: BUILDS };
  // Cargo would take the other test's ccn, from another folder, for this one.
  run('cargo', ['clean', '--offline', '--package', 'ccn', '--target-dir', BUILDS]);
  run('cargo', ['install', '--locked', '--debug', '--root', home, ...source], { cwd: home, env });
  return join(home, 'bin/ccn');
}

test('cargo install from the package does the main job', async (t) => {
  const folder = scratchFolder(t);
  run('cargo', ['package', '--locked', '--offline', '--allow-dirty', '--no-verify', '--target-dir', folder]);
  mkdirSync(join(folder, 'crate'));
  run('sh', ['-c', 'tar -xmzf package/ccn-*.crate -C crate --strip-components 1'], { cwd: folder });
  await doMainJob(new Computer(t, { binary: cargoInstall(t, '--path', join(folder, 'crate')) }));
});

test('cargo install --git does the main job', needsThat(existsSync(join(ROOT, '.git')), 'a git clone'), async (t) => {
  // A new repository, so that changes not yet committed are tested too.
  const repository = scratchFolder(t);
  const files = run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']).split('\0');
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  const commit = 'git init && git add . && git -c user.name=test -c user.email= commit -m snapshot';
  run('sh', ['-c', commit], { cwd: repository, env: { PATH: process.env.PATH } });
  await doMainJob(new Computer(t, { binary: cargoInstall(t, '--git', `file://${repository}`, 'ccn') }));
});
