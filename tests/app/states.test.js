// What becomes of a card, also when the network, the clock or the computer misbehaves.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { decisionOf } from '../support/computer.js';
import { onCleanup } from '../support/cleanup.js';
import { payload } from '../support/payloads.js';
import { Phone, needsPhone, pairPhone } from '../support/phone.js';
import { needsPty, openPty } from '../support/pty.js';
import { until } from '../support/until.js';
import { QUESTION, command, namedComputer, paired, pairedThroughNetwork, verdictOf } from './scene.js';

const isMessage = (line) => JSON.parse(line).event === 'message';

function shiftClock(seconds) {
  const { now } = Date;
  Date.now = () => now() + seconds * 1000;
}

describe('card states', needsPhone(), () => {
  test('an answer is confirmed only by the computer, and is sent again until then', async (t) => {
    const { computer, phone, network } = await pairedThroughNetwork(t);
    const hook = computer.hook(command('ls'));
    await phone.reaches('open');
    hook.kill('SIGSTOP');
    onCleanup(t, () => hook.kill('SIGCONT'));
    const before = network.count('publish');
    await phone.tap('Allow');
    await phone.reaches('sending');
    await phone.shows('laptop is not responding');
    assert.equal(network.count('publish') - before, 3);
    hook.kill('SIGCONT');
    assert.equal((await verdictOf(hook)).behavior, 'allow');
    await phone.reaches('taken');
  });

  test('a withdrawn card keeps what was typed, and stays gone after a reload', async (t) => {
    const { computer, phone } = await paired(t);
    const hook = computer.hook(payload('stop'));
    await phone.type('Tell Claude', 'A long thought');
    hook.kill();
    await phone.shows('Claude stopped waiting');
    await phone.tap('OK');
    await phone.shows('Earlier');
    await phone.page.reload();
    await phone.page.locator('details[data-state=withdrawn] summary').tap();
    await phone.shows('A long thought');
    assert.equal(await phone.page.locator('.card').count(), 0);
  });

  test('a card expires by itself when its computer has vanished', async (t) => {
    const { computer, phone } = await paired(t);
    const hook = computer.hook(QUESTION, { CCN_HOLD_CEILING_SECONDS: '30' });
    await phone.shows(/^[23]\d s left$/);
    hook.kill('SIGKILL');
    await phone.shows(/^1?\d s left$/);
    await phone.reaches('expired');
    await phone.hasNoCard();
  });

  test('of two phones the first wins, and the second is told', async (t) => {
    const { computer, relay, phone: slow, network } = await pairedThroughNetwork(t);
    const quick = await pairPhone(computer, { relay, name: 'Tablet' });
    const hook = computer.hook(command('make deploy'));
    await slow.card('make deploy').waitFor();
    network.cut();
    network.refuse = ({ kind }) => kind !== 'publish' && [502, ''];
    await quick.tap('Allow');
    assert.equal((await verdictOf(hook)).behavior, 'allow');
    await slow.tap('Deny');
    network.refuse = undefined;
    await slow.shows('Too late: your answer was not used. Answered on Tablet: Allowed');
    await quick.shows('Confirmed: Allowed');
    assert.doesNotMatch(await slow.text(), /Denied/);
  });

  test('where the terminal may have been first, the phone never says "Denied"', needsPty(), async (t) => {
    const { computer, phone } = await paired(t);
    const terminal = await openPty(t);
    computer.writeStatus(terminal.pid, { status: 'waiting', statusUpdatedAt: Date.now() });
    const hook = computer.hook(command('ls'), { ...terminal.env, CCN_PRESENCE: 'away' });
    await phone.reaches('open');
    await terminal.type();
    await phone.tap('Deny');
    await hook.succeeded();
    await phone.reaches('unsure');
    await phone.shows('the terminal may have answered first');
    assert.doesNotMatch(await phone.text(), /Denied/);
  });

  test('a card that moves under the finger takes no tap', async (t) => {
    const { computer, phone } = await paired(t);
    const first = computer.hook(command('echo harmless'));
    await phone.card('harmless').waitFor();
    const second = computer.hook(command('echo dangerous'));
    await phone.card('dangerous').waitFor();
    const { x, y } = await phone.button('Allow', phone.card('harmless')).boundingBox();
    // The page itself looks, in the instant that the first card goes, at what a finger there would hit.
    const underFinger = phone.page.evaluate(([x, y]) => new Promise((resolve) => {
      new MutationObserver(() => {
        const allow = [...document.querySelectorAll('button')].find(({ textContent }) => textContent === 'Allow');
        const { left, top } = allow.getBoundingClientRect();
        resolve({ moved: left === x && top === y, hit: document.elementFromPoint(x + 20, y + 20).localName });
      }).observe(document.querySelector('.cards'), { childList: true });
    }), [x, y]);
    first.kill();
    assert.deepEqual(await underFinger, { moved: true, hit: 'div' });
    await phone.tap('Deny', phone.card('dangerous'));
    assert.equal((await verdictOf(second)).behavior, 'deny');
  });

  test('a long card is met at its start: from its notification, and when the one above goes', async (t) => {
    const { computer, phone, relay } = await paired(t);
    const hooks = [];
    for (const name of ['first', 'second']) {
      hooks.push(computer.hook(command(`echo ${name} ${'x '.repeat(2000)}`)));
      await phone.card(name).waitFor();
    }
    const assertAtStart = async () => {
      const { y } = await phone.card('second').boundingBox();
      assert.ok(y >= 0 && y < 422, `its top is at ${y}`);
    };
    const id = await phone.card('second').getAttribute('data-id');
    await phone.page.goto('about:blank');
    await phone.page.goto(`${relay.url}/#card=${id}`);
    await assertAtStart();
    await phone.tap('Allow', phone.card('first'));
    await hooks[0].succeeded();
    await phone.page.locator('.card', { hasText: 'first' }).waitFor({ state: 'detached' });
    await assertAtStart();
  });

  test('ten prompts from two computers share one stream, and each gets its own answer', async (t) => {
    const { computer, phone, network, pair } = await pairedThroughNetwork(t);
    const desktop = namedComputer(t, 'desktop');
    await pair(desktop);
    const hooks = Array.from({ length: 10 }, (_, n) => (n % 2 ? desktop : computer).hook(command(`echo job${n}`)));
    await phone.shows('10 waiting');
    assert.equal(network.streams.size, 1);
    for (const n of [7, 2, 9, 0, 4, 1, 8, 3, 6, 5]) {
      const card = phone.card(`job${n}`);
      assert.match(await card.innerText(), n % 2 ? /desktop/ : /laptop/);
      await phone.tap(n % 3 ? 'Allow' : 'Deny', card);
      assert.equal((await verdictOf(hooks[n])).behavior, n % 3 ? 'allow' : 'deny');
    }
  });
});

describe('a bad connection', needsPhone(), () => {
  test('the time left is right on a clock that is five minutes off, or is set during the wait', async (t) => {
    const phone = await Phone.open(t);
    await phone.context.addInitScript(shiftClock, 300);
    const { computer, network } = await pairedThroughNetwork(t, phone);
    computer.hook(QUESTION, { CCN_HOLD_CEILING_SECONDS: '240' });
    await phone.shows('4 min left');
    const streams = network.count('stream');
    await phone.page.evaluate(shiftClock, -600);
    await until(() => network.count('stream') > streams);
    await phone.shows(/^[34] min left$/);
  });

  test('after a sleep, a stream that died silently is replaced', async (t) => {
    const { computer, phone, network } = await pairedThroughNetwork(t);
    const gone = computer.hook(command('echo before'));
    await phone.card('before').waitFor();
    await until(() => network.count('poll') > 0);
    network.cut();
    gone.kill();
    await gone.exited();
    const hook = computer.hook(command('echo after'));
    await phone.page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
    await phone.card('before').waitFor({ state: 'detached' });
    await phone.tap('Allow', phone.card('after'));
    assert.equal((await verdictOf(hook)).behavior, 'allow');
  });

  test('what a new stream leaves out is found by the poll', async (t) => {
    const { computer, phone, network } = await pairedThroughNetwork(t);
    await phone.page.goto('about:blank');
    network.rewrite = (line) => (isMessage(line) ? [] : [line]);
    const hook = computer.hook(QUESTION);
    await phone.page.goto(network.url);
    await phone.tap('React');
    await hook.succeeded();
    await phone.reaches('taken');
  });

  test('repeated, reordered and garbled messages make one card, and none once it is closed', async (t) => {
    const { computer, phone, network } = await pairedThroughNetwork(t);
    await until(() => network.count('poll') > 0);
    const held = [];
    const holdUntil = (count) => (line) => {
      if (!isMessage(line)) return [line];
      if (held.push(line) < count) return [];
      const backwards = held.splice(0).reverse();
      return [...backwards, '<html>', line.slice(0, 50), ...backwards];
    };
    network.rewrite = holdUntil(3);
    const hook = computer.hook(command(`echo ${'x'.repeat(7000)}`));
    await phone.shows('1 waiting');
    network.rewrite = undefined;
    await phone.tap('Allow');
    await hook.succeeded();
    await phone.reaches('taken');

    network.rewrite = holdUntil(2);
    const withdrawn = computer.hook(command('echo short-lived'));
    await until(() => held.length === 1);
    withdrawn.kill();
    await phone.page.locator('details[data-state=withdrawn]', { hasText: 'short-lived' }).waitFor();
    assert.equal(await phone.card().count(), 0);
  });

  test('a 429 is met with a growing pause, and the answer still arrives', async (t) => {
    const { computer, phone, network } = await pairedThroughNetwork(t);
    const hook = computer.hook(QUESTION);
    await phone.reaches('open');
    await until(() => network.count('poll') > 0);
    const refused = [];
    network.refuse = ({ kind, at }) => kind !== 'file' && refused.push(at) <= 2 && [429, '{"code":42901}'];
    await phone.tap('Vue');
    await phone.shows(/Not sent yet.*is busy/);
    assert.ok(await decisionOf(hook));
    await phone.reaches('taken');
    assert.ok(refused[1] - refused[0] >= 4900 && refused[2] - refused[1] >= 9900, String(refused));
  });

  test('an answer that could not leave is said to be unsent, and goes when the relay is back', async (t) => {
    const { computer, phone, network } = await pairedThroughNetwork(t);
    const hook = computer.hook(QUESTION);
    await phone.reaches('open');
    network.refuse = () => [200, '<html>Log in to this Wi-Fi</html>'];
    await phone.tap('Vue');
    await phone.shows(/Not sent yet.*did not answer as a relay/);
    network.refuse = undefined;
    await phone.page.reload();
    assert.ok(await decisionOf(hook));
    await phone.reaches('taken');
  });
});
