// Each numbered folder is what a released format stored. It is never edited, and its keys were made for this test.
import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Computer, decisionOf } from '../support/computer.js';
import { ROOT } from '../support/paths.js';
import { payload } from '../support/payloads.js';
import { Phone, needsPhone } from '../support/phone.js';
import { needsThat } from '../support/tools.js';
import { until } from '../support/until.js';

const FOLDER = join(ROOT, 'tests/stored/1');

function restoreComputer(t, name) {
  const restored = new Computer(t);
  cpSync(join(FOLDER, name), restored.ccnHome, { recursive: true });
  return restored;
}

/** Runs in the page. JSON cannot hold a `CryptoKey`, so the copy has each key's material in its place. */
async function restoreDatabase({ name, version, stores }) {
  const bytes = (text) => Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (c) => c.charCodeAt(0));
  const secret = (text) => crypto.subtle.importKey('raw', bytes(text), 'HKDF', false, ['deriveBits']);
  for (const computer of Object.values(stores.computers)) {
    computer.keys = { down: await secret(computer.keys.down), up: await secret(computer.keys.up) };
    const algorithm = { name: 'ECDSA', namedCurve: 'P-256' };
    computer.signingKey = await crypto.subtle.importKey('jwk', computer.signingKey, algorithm, false, ['sign']);
  }
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const [storeName, rows] of Object.entries(stores)) {
      const store = request.result.createObjectStore(storeName);
      for (const [key, row] of Object.entries(rows)) store.put(row, key);
    }
  };
  await new Promise((resolve, reject) => Object.assign(request, { onsuccess: resolve, onerror: reject }));
  request.result.close();
}

const changedSettings = async (computer) =>
  (await computer.json(['config', 'show']))
    .filter(({ source }) => source !== 'default')
    .map(({ key, value, source }) => `${key} ${value} ${source}`);

const startBuiltInRelay = (computer) => computer.run(['doctor']);

describe('format 1', needsThat(process.platform === 'linux', 'all of 127.0.0.0/8'), () => {
  test("the computer's files open whole, and a terminal's pairing still works", async (t) => {
    const [computer, terminal] = ['computer', 'terminal'].map((name) => restoreComputer(t, name));
    const settings = ['follow_up off phone', 'quiet_hours 03:00-03:01 file', 'computer_name desk file'];
    assert.deepEqual(await changedSettings(computer), settings);
    assert.deepEqual(
      (await computer.json(['log'])).map(({ reason }) => reason),
      ['paired', 'answered'],
    );

    await startBuiltInRelay(computer);
    const hook = computer.hook(payload('permission_request.bash'));
    await terminal.ok(['answer', 'deny']);
    assert.equal((await decisionOf(hook)).hookSpecificOutput.decision.behavior, 'deny');
  });

  test("the app's storage keeps its history, its pairing and a pending change", needsPhone(), async (t) => {
    const saved = JSON.parse(readFileSync(join(FOLDER, 'app.json'), 'utf8'));
    const [{ relay }] = Object.values(saved.stores.computers);
    const [computer, phone] = [restoreComputer(t, 'computer'), await Phone.open(t)];
    await startBuiltInRelay(computer);
    await phone.page.goto(`${relay.url}/manifest.json`);
    await phone.page.evaluate(restoreDatabase, saved);
    await phone.page.clock.setSystemTime(saved.savedAt); // The history goes back only a week.
    await phone.page.goto(relay.url);
    await phone.shows('Confirmed: Allowed');

    const hook = computer.hook(payload('permission_request.bash'));
    await phone.tap('Allow');
    assert.equal((await decisionOf(hook)).hookSpecificOutput.decision.behavior, 'allow');

    await until(async () => {
      await computer.ok(['hook'], { input: JSON.stringify(payload('stop_failure')) }); // An alert looks for changes.
      return (await changedSettings(computer)).includes('keep_awake off phone');
    }, 'the pending change to arrive');
  });
});
