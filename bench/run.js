// Measures the budgets, and prints the tables of docs/performance.md. Linux only.
// Usage: node bench/run.js [--write] [PART...]    --write also puts the tables into that page.
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, release } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT } from '../tests/support/paths.js';
import { coldOpen } from './app.js';
import { everyCommand } from './commands.js';
import { onLoopback, roundTrips } from './delivery.js';
import { everyEvent, nothingToDo } from './events.js';
import { thousandStreams } from './relay.js';
import { table } from './report.js';
import { sizes } from './sizes.js';
import { Timer } from './timer.js';
import { atRest, keyPress } from './waiting.js';

/** Each gives rows of the table of budgets. */
const BUDGETS = { nothingToDo, onLoopback, roundTrips, keyPress, atRest, sizes, coldOpen, thousandStreams };
/** Each gives a section of its own. */
const SECTIONS = { everyEvent: ['Hook events', everyEvent], everyCommand: ['Commands', everyCommand] };
const PARTS = [...Object.keys(BUDGETS), ...Object.keys(SECTIONS)];

const { values, positionals } = parseArgs({ options: { write: { type: 'boolean' } }, allowPositionals: true });
if (positionals.some((name) => !PARTS.includes(name)) || (values.write && positionals.length > 0)) {
  console.error(`usage: node bench/run.js [--write | PART...]\nparts: ${PARTS.join(' ')}`);
  process.exit(2);
}
const chosen = (parts) => Object.entries(parts).filter(([name]) => !positionals.length || positionals.includes(name));

/** Gives a part what the tests' helpers expect of a test, and ends all that it started. */
async function measure(name, part) {
  const [cleanups, start] = [[], Date.now()];
  const t = { after: (step) => cleanups.push(step) };
  try {
    return await part(t, await Timer.start(t));
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  } finally {
    for (const step of cleanups) await step();
    console.error(`${name}: ${Math.round((Date.now() - start) / 1000)} s`);
  }
}

const machine = `${cpus().length} cores of ${cpus()[0].model}, Linux ${release().split('-')[0]}`;
const sections = [];
const rows = [];
for (const [name, part] of chosen(BUDGETS)) rows.push(...((await measure(name, part)) ?? []));
if (rows.length > 0) sections.push('## Budgets', table(['What', 'Measured', 'Budget', 'Met'], rows));
for (const [name, [title, part]] of chosen(SECTIONS)) sections.push(`## ${title}`, await measure(name, part));

const setting = `Measured on ${machine}, with a five-minute load average of ${loadavg()[1].toFixed(1)}.`;
const report = [setting, ...sections].join('\n\n');
console.log(report);
if (values.write && !process.exitCode) {
  const page = join(ROOT, 'docs/performance.md');
  const between = /(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)/s;
  writeFileSync(page, readFileSync(page, 'utf8').replace(between, () => `${report}\n`));
}
