// The budgets that do not depend on timing have a test of their own, which reports each figure.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../tests/support/paths.js';
import { budget, count } from './report.js';

const UNITS = { Binary: 'bytes', 'Crates linked': 'crates', App: 'bytes, each file gzipped by itself' };

export function sizes() {
  const args = ['--test', '--test-reporter=tap', join(ROOT, 'tests/install/budgets.js')];
  const { stdout } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  return Object.entries(UNITS).map(([what, unit]) => {
    const [, figure, limit] = new RegExp(`# (\\d+) of (\\d+) ${unit}$`, 'm').exec(stdout).map(Number);
    return budget(what, `${count(figure)} ${unit}`, count(limit), figure <= limit);
  });
}
