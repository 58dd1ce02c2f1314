// Each numbered folder is what a released format stored. It is never edited, and its keys were made for this test.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Computer, decisionOf } from '../support/computer.js';
import { ROOT } from '../support/paths.js';
import { payload } from '../support/payloads.js';
import { needsThat } from '../support/tools.js';

test(
  'format 1 opens whole, and its pairing still works',
  needsThat(process.platform === 'linux', 'all of 127.0.0.0/8'),
  async (t) => {
    const [computer, terminal] = ['computer', 'terminal'].map((name) => {
      const restored = new Computer(t);
      cpSync(join(ROOT, 'tests/stored/1', name), restored.ccnHome, { recursive: true });
      return restored;
    });
    const changed = (await computer.json(['config', 'show'])).filter(({ source }) => source !== 'default');
    assert.deepEqual(
      changed.map(({ key, value, source }) => `${key} ${value} ${source}`),
      ['follow_up off phone', 'quiet_hours 03:00-03:01 file', 'computer_name desk file'],
    );
    assert.deepEqual(
      (await computer.json(['log'])).map(({ reason }) => reason),
      ['paired', 'answered'],
    );

    await computer.run(['doctor']); // It starts the built-in relay.
    const hook = computer.hook(payload('permission_request.bash'));
    await terminal.ok(['answer', 'deny']);
    assert.equal((await decisionOf(hook)).hookSpecificOutput.decision.behavior, 'deny');
  },
);
