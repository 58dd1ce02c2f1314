import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = resolve(fileURLToPath(new URL('../..', import.meta.url)));

/** The binary under test. */
export const CCN = resolve(ROOT, process.env.CCN_BIN || 'target/debug/ccn');
