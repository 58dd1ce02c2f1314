import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Computer, decisionOf } from '../support/computer.js';
import { startPairing } from '../support/pairing.js';
import { payload } from '../support/payloads.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/until.js';
import { WebKitPhone, needsWebKit } from '../support/webkit.js';
import { QUESTION, namedComputer, verdictOf } from './scene.js';

describe('in WebKit', needsWebKit(), () => {
  test('pairs by link over HTTPS, and answers each kind of card after a reload', async (t) => {
    const [computer, phone] = [new Computer(t), await WebKitPhone.open(t)];
    const { link, pairing } = await startPairing(computer, { relay: await startRelay(t, { tls: true }) });
    await phone.pair(link);
    await pairing.succeeded();
    await phone.reload();
    const answer = async (name, steps) => {
      const hook = computer.hook(payload(name));
      await steps();
      const decision = await decisionOf(hook);
      await until(() => phone.evaluate(() => !document.querySelector('.card:not(.notice)')), 'the card to go');
      return JSON.stringify(decision);
    };

    assert.match(await answer('permission_request.question_multiple', async () => {
      for (const name of ['Vue', 'Auth', 'Export', 'Send']) await phone.tap(name);
    }), /"Which framework\?":"Vue","Which features\?":"Auth, Export"/);
    assert.match(await answer('permission_request.edit', async () => {
      await phone.shows('+new');
      await phone.tap('Allow');
    }), /"behavior":"allow"/);
    assert.match(await answer('permission_request.exit_plan_mode', async () => {
      await phone.type('Feedback', 'Docs first');
      await phone.tap('Keep planning');
    }), /"deny".*Docs first/);
    assert.match(await answer('stop', async () => {
      await phone.type('Tell Claude', 'Now the docs');
      await phone.tap('Send');
    }), /Now the docs/);
    await phone.shows('Confirmed: Allowed');
  });

  test('pairs by six digits, changes a setting, and opens offline', async (t) => {
    const [computer, phone, relay] = [namedComputer(t, 'laptop'), await WebKitPhone.open(t), await startRelay(t)];
    const digits = (name) =>
      until(() => phone.evaluate((name) => document.querySelector(`[data-${name}]`)?.innerText, name), name);
    await phone.goto(relay.url);
    await phone.tap('Show a code');
    const pairing = computer.start(['pair', await digits('code'), '--relay', relay.url]);
    pairing.write(`${await digits('check')}\n`);
    await phone.tap('Confirm');
    await pairing.succeeded();

    for (const name of ['Computers', 'laptop', 'Follow-ups']) await phone.tap(name);
    await phone.shows('Pending');
    await phone.tap('Inbox');
    const hook = computer.hook(QUESTION);
    await phone.tap('React');
    assert.equal((await verdictOf(hook)).behavior, 'allow');
    assert.equal(await computer.ok(['config', 'get', 'follow_up']), 'off\n');

    await phone.shows('Confirmed: React');
    await phone.evaluate(() => navigator.serviceWorker.ready.then(() => true));
    await relay.process.stop();
    await phone.reload();
    await phone.shows('Cannot reach');
    await phone.shows('Confirmed: React');
  });
});
