// Real hooks and a phone, with a relay or a network that fails between them.
// FAULT_PROMPTS=1000 makes the mixed run the long one, and FAULT_SEED changes its faults.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { describe, test } from 'node:test';
import { Computer } from '../support/computer.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/until.js';
import { publish, range } from '../relay/client.js';
import { NodePhone } from '../support/node-phone.js';
import { answerEveryCard, ask, canBeAnswered, choiceFor, label, numberIn, startHook, wasAnswered } from './prompts.js';
import { firstTime, LINE_FAULTS, REQUEST_FAULTS, startProxy } from './proxy.js';

const PROMPTS = Number(process.env.FAULT_PROMPTS ?? 80);
const SEED = process.env.FAULT_SEED ?? '1';
/** A hold sits out three minutes of 429s, and as long again after each success. This is short of its ceiling. */
const PATIENCE_MS = 540_000;

async function start(t, { phoneBehindProxy = false } = {}) {
  const relay = await startRelay(t);
  const [computer, proxy] = [new Computer(t), await startProxy(t, relay)];
  const phone = await NodePhone.pair(computer, { relay: proxy, ownRelay: phoneBehindProxy ? proxy : relay });
  async function restart() {
    relay.process.kill('SIGKILL');
    await relay.process.exited();
    Object.assign(relay, await startRelay(t, { port: relay.port }));
  }
  return { computer, relay, proxy, phone, restart };
}

/** The numbers of the prompts that the log says were left to the terminal. */
async function givenUp(computer) {
  const entries = await computer.json(['log', '--last', '100000']);
  return entries.filter(({ phone, reason }) => !phone && reason).map(numberIn);
}

describe('one fault does not cost the answer', { concurrency: 6 }, () => {
  const cases = [
    ...['publish', 'stream'].flatMap((kind) => Object.keys(REQUEST_FAULTS).map((fault) => [kind, fault])),
    ...Object.keys(LINE_FAULTS).map((fault) => ['line', fault]),
    // A hold blocks the terminal, so it does not try again after waiting in vain for a relay that lacks its card.
  ].filter(([kind, fault]) => !(kind === 'publish' && fault === 'stall'));
  for (const [number, [kind, fault]] of cases.entries()) {
    test(`${kind}: ${fault}`, async (t) => {
      const { computer, proxy, phone } = await start(t);
      answerEveryCard(phone.listen());
      proxy.choose = firstTime(kind, fault);
      assert.ok(await ask(computer, number, PATIENCE_MS), await computer.ok(['log']));
      assert.deepEqual(proxy.faults, { [fault]: 1 });
      const prompt = await phone.card(label(number));
      assert.equal((await until(() => prompt.closed, 'the confirmation', PATIENCE_MS)).outcome, 'taken');
      assert.equal(phone.prompts.size, 1);
    });
  }

  for (const fault of [undefined, 429]) {
    test(`the relay restarts before the phone has the card${fault ? ', then asks for a pause' : ''}`, async (t) => {
      const { computer, proxy, phone, restart } = await start(t);
      proxy.requests.length = 0;
      const hook = startHook(computer, 0);
      await until(() => proxy.requests.filter(({ status }) => status === 200).length >= 2, 'the card and the stream');
      proxy.choose = firstTime('poll', fault);
      await restart();
      answerEveryCard(phone.listen());
      assert.ok(await wasAnswered(hook, 0));
    });
  }

  test("the relay restarts between taking the card and opening the hook's stream", async (t) => {
    const { computer, proxy, phone, restart } = await start(t);
    proxy.requests.length = 0;
    const hook = startHook(computer, 0);
    proxy.gates.stream = until(() => proxy.requests.some(({ status }) => status === 200), 'the card').then(restart);
    await proxy.gates.stream;
    answerEveryCard(phone.listen());
    assert.ok(await wasAnswered(hook, 0, 90_000));
  });

  test('the connection is closed during the pause after a 429', async (t) => {
    const { computer, proxy, phone } = await start(t);
    answerEveryCard(phone.listen());
    const faults = [429, 'reset'];
    proxy.choose = (kind) => (kind === 'publish' ? faults.shift() : undefined);
    assert.ok(await ask(computer, 1), await computer.ok(['log']));
  });

  test('the stream is cut at each new message, with a backlog before the answer', async (t) => {
    const { computer, relay, proxy, phone } = await start(t);
    const hook = startHook(computer, 1);
    const prompt = await phone.listen().card(label(1));
    proxy.choose = (kind) => (kind === 'line' ? 'cut in mid-line' : undefined);
    for (const number of range(24)) await publish(relay, phone.peer.topics.up, `backlog ${number}`);
    await phone.answerOnce(prompt, choiceFor(1));
    assert.ok(await wasAnswered(hook, 1));
  });

  test('the confirmation fails the first time', async (t) => {
    const { computer, proxy, phone } = await start(t);
    const hook = startHook(computer, 1);
    const prompt = await phone.listen().card(label(1));
    proxy.choose = firstTime('publish', 500);
    await phone.answerOnce(prompt, choiceFor(1));
    assert.ok(await wasAnswered(hook, 1));
    assert.equal((await until(() => prompt.closed, 'the confirmation')).nonce, prompt.nonce);
  });
});

describe('a fault that lasts leaves the prompt to the terminal, and says so in the log', { concurrency: 6 }, () => {
  for (const fault of ['500', 'captive portal', 'portal redirect', 'reset', 'stall', 'lost response']) {
    test(fault, async (t) => {
      const { computer, proxy } = await start(t);
      proxy.choose = (kind) => (kind === 'line' ? undefined : fault);
      assert.equal(await ask(computer, 1), false);
      assert.deepEqual(await givenUp(computer), [1]);
    });
  }
});

test(`${PROMPTS} prompts, 50 at a time, under every fault: none is misrouted or lost silently`, async (t) => {
  const { computer, proxy, phone, restart } = await start(t, { phoneBehindProxy: true });
  let draws = 0;
  const draw = (below) => createHash('sha256').update(`${SEED} ${draws++}`).digest().readUInt32BE() % below;
  proxy.choose = (kind) => {
    const names = Object.keys(kind === 'line' ? LINE_FAULTS : REQUEST_FAULTS);
    const fault = names[draw(names.length * 8)];
    // A 429 pauses every hook for seconds, so it comes less often.
    return fault === '429' && draw(8) > 0 ? undefined : fault;
  };
  answerEveryCard(phone.listen());

  const [queue, answered, unanswered] = [range(PROMPTS), [], []];
  await Promise.all(range(50).map(async () => {
    for (let number; (number = queue.shift()) !== undefined; ) {
      if (number % 150 === 70) await restart();
      const outcome = await ask(computer, number, PATIENCE_MS).catch((cause) => {
        const { card, closed } = phone.find(label(number)) ?? {};
        throw new Error(`prompt ${number}: card arrived: ${Boolean(card)}, closed: ${closed?.outcome}`, { cause });
      });
      (outcome ? answered : unanswered).push(number);
    }
  }));

  const logged = await givenUp(computer);
  assert.deepEqual(unanswered.filter((number) => !logged.includes(number)), [], 'left with no word in the log');
  const prompts = [...phone.prompts.values()].filter(canBeAnswered);
  assert.equal(new Set(prompts.map(({ card }) => numberIn(card))).size, prompts.length, 'one card for each prompt');
  const confirmed = prompts.filter(({ closed }) => closed?.outcome === 'taken').map(({ card }) => numberIn(card));
  assert.deepEqual(confirmed.filter((number) => !answered.includes(number)), [], 'confirmed, but not given to Claude');
  t.diagnostic(`${answered.length} answered, ${unanswered.length} left to the terminal`);
  t.diagnostic(`injected: ${JSON.stringify(proxy.faults)}`);
  // A hold gives way when the relay stalls or fails twice before it has the card: about one in eight at these odds.
  assert.ok(answered.length >= PROMPTS * 0.6, `only ${answered.length} were answered`);
});
