import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './paths.js';

/** An event captured from the real client, with top-level fields replaced by `overrides`. */
export function payload(name, overrides = {}) {
  return { ...JSON.parse(readFileSync(join(ROOT, 'tests/payloads', `${name}.json`), 'utf8')), ...overrides };
}
