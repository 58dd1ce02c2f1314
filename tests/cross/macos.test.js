// Nothing here can run a macOS program, so these read the headers of what `make cross` linked.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { test } from 'node:test';
import { crossBuild } from '../support/release.js';

const MACH_O_64 = 0xfeedfacf;
const EXECUTABLE = 2;
const LOAD_LIBRARY = 0xc;

function linkedLibraries(binary) {
  const libraries = [];
  for (let left = binary.readUInt32LE(16), at = 32; left > 0; left--, at += binary.readUInt32LE(at + 4)) {
    if (binary.readUInt32LE(at) !== LOAD_LIBRARY) continue;
    const name = at + binary.readUInt32LE(at + 8);
    libraries.push(binary.toString('utf8', name, binary.indexOf(0, name)));
  }
  return libraries;
}

for (const [target, processor] of [['aarch64-apple-darwin', 0x100000c], ['x86_64-apple-darwin', 0x1000007]]) {
  test(`${target} links, with no framework but those for certificates, since each slows every launch`, () => {
    const binary = readFileSync(crossBuild(target, 'debug/ccn'));
    assert.deepEqual([0, 4, 12].map((at) => binary.readUInt32LE(at)), [MACH_O_64, processor, EXECUTABLE]);
    const libraries = linkedLibraries(binary);
    assert.ok(libraries.includes('/usr/lib/libSystem.B.dylib'));
    const frameworks = libraries.filter((path) => !path.startsWith('/usr/lib/')).map((path) => basename(path));
    assert.deepEqual(frameworks.sort(), ['CoreFoundation', 'Security']);
  });
}
