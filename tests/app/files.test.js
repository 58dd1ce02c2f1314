import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { ROOT } from '../support/paths.js';

const APP = join(ROOT, 'src/app');
const read = (name) => readFileSync(join(APP, name));
const served = readdirSync(APP, { recursive: true }).filter((name) => /\.\w+$/.test(name) && !name.endsWith('.d.ts'));

test('the whole app is under 50 KB, gzipped file by file', (t) => {
  const bytes = served.reduce((sum, name) => sum + gzipSync(read(name)).length, 0);
  t.diagnostic(`${bytes} bytes in ${served.length} files`);
  assert.ok(bytes < 50_000, `${bytes} bytes`);
});

test('the page links every file that it needs, so that they load together and are saved for offline use', () => {
  const linked = new Set(Array.from(String(read('index.html')).matchAll(/(?:href|src)="(.+?)"/g), ([, name]) => name));
  const workerOnly = ['sw.js', 'model/offline.js', 'badge.png'];
  assert.deepEqual([...linked, ...workerOnly, 'index.html'].sort(), served.toSorted());
});
