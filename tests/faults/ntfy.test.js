// Against a real ntfy server that batches its cache writes, as ntfy.sh does, and wants a token.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Computer } from '../support/computer.js';
import { startNtfy } from '../support/relay.js';
import { needs } from '../support/tools.js';
import { until } from '../support/until.js';
import { range, request } from '../relay/client.js';
import { NodePhone } from '../support/node-phone.js';
import { answerEveryCard, ask, choiceFor, label, startHook, wasAnswered } from './prompts.js';
import { firstTime, startProxy } from './proxy.js';

const PATIENCE_MS = 180_000;

/** The computer goes through a proxy, which counts its requests. The phone shares its address, and so its limits. */
async function start(t, limits) {
  const ntfy = await startNtfy(t, { batching: true, token: true, ...limits });
  const [computer, proxy] = [new Computer(t), await startProxy(t, ntfy)];
  const phone = await NodePhone.pair(computer, { relay: proxy, ownRelay: ntfy });
  const call = (path) => request(ntfy, path, { headers: { authorization: `Bearer ${ntfy.token}` } });
  proxy.requests.length = 0;
  return { computer, proxy, phone, call };
}

describe('through ntfy', { concurrency: true, ...needs('ntfy') }, () => {
  test('a usual prompt costs three messages, the answer among them', async (t) => {
    const { computer, phone, call } = await start(t);
    const spent = async () => (await call('/v1/account')).events[0].stats.messages;
    const before = await spent();
    phone.listen();
    for (const number of [0, 1, 3, 4]) {
      const hook = startHook(computer, number);
      const prompt = await phone.card(label(number));
      await phone.answerOnce(prompt, choiceFor(number));
      assert.ok(await wasAnswered(hook, number));
      await until(() => prompt.closed, 'the confirmation');
    }
    await until(() => computer.processes().length === 0, 'the last process to end');
    assert.equal((await spent()) - before, 12);
  });

  // ntfy leaves out of a new stream what was published just before it. The protocol has a remedy on each side.
  const windows = [
    ['a stream that opens late gets it when the phone sends it again', 'late request', 'answer'],
    ['a stream that reconnects finds it by polling', 'reset', 'answerOnce'],
  ];
  for (const [title, fault, send] of windows) {
    test(`an instant answer is not lost: ${title}`, async (t) => {
      const { computer, proxy, phone } = await start(t);
      phone.listen().on('card', (prompt) => phone[send](prompt, choiceFor(1)));
      await until(() => phone.isListening);
      proxy.choose = firstTime('stream', fault);
      assert.ok(await ask(computer, 1));
    });
  }

  test('a 429 is met with a pause that all hooks share, and then the cards go', async (t) => {
    const { computer, proxy, phone, call } = await start(t, { burst: 30, replenish: '1s' });
    answerEveryCard(phone.listen());
    await until(() => phone.isListening);
    while ((await call('/drain/json?poll=1')).status === 200);
    const first = startHook(computer, 0);
    const refusal = await until(() => proxy.requests.find(({ status }) => status === 429), 'a refusal');
    const second = startHook(computer, 1);

    assert.ok(await wasAnswered(first, 0, PATIENCE_MS), await computer.ok(['log']));
    assert.ok(await wasAnswered(second, 1, PATIENCE_MS), await computer.ok(['log']));
    // What was already on its way cannot be called back: the first hook's stream, and the second's two requests.
    const inPause = proxy.requests.filter(({ time }) => time > refusal.time && time < refusal.time + 4500);
    assert.ok(inPause.length <= 3, JSON.stringify(inPause));
  });

  test('twenty hooks that go out together all arrive within the default limits', async (t) => {
    const { computer, proxy, phone } = await start(t);
    phone.listen();
    const numbers = range(30).filter((number) => number % 3 !== 2);
    const hooks = numbers.map((number) => startHook(computer, number));
    const prompts = await Promise.all(numbers.map((number) => phone.card(label(number), PATIENCE_MS)));
    assert.deepEqual(proxy.requests.filter(({ status }) => status === 429), []);
    assert.ok(hooks.every((hook) => hook.running));

    await phone.answerOnce(prompts[7], choiceFor(numbers[7]));
    assert.ok(await wasAnswered(hooks[7], numbers[7]));
  });
});
