import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decisionOf } from '../support/computer.js';
import { payload } from '../support/payloads.js';
import { asking, closingOf, decided, picking, question, scene } from './scene.js';

test('PreToolUse prints exactly the documented output', async (t) => {
  const event = payload('pre_tool_use.question_single');
  const { hook, closed } = await (await scene(t)).exchange(JSON.stringify(event, null, 2), picking([0]));
  const input = `{"questions":${JSON.stringify(event.tool_input.questions)},"answers":{"Which framework?":"React"}}`;
  assert.equal(
    hook.stdout,
    `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":${input}}}\n`,
  );
  assert.deepEqual([closed.outcome, closed.summary], ['taken', 'React']);
});

test('four questions of four options, in Italian with emoji, come back byte for byte', async (t) => {
  const labels = ['Sì 👍🏽', 'Però no', 'Città 🇮🇹', 'Famiglia 👨‍👩‍👧'];
  const questions = [1, 2, 3, 4].map((number) => question(`Qual è la scelta n. ${number}? 🤔`, labels));
  const result = await (await scene(t)).exchange(asking(...questions), picking([0], [1], [2], [3]));
  for (const { options } of result.card.questions) {
    assert.deepEqual(
      options.map(({ label, description }) => ({ label, description })),
      questions[0].options,
    );
  }
  const answers = Object.fromEntries(questions.map((each, index) => [each.question, labels[index]]));
  assert.deepEqual(decided(result), { behavior: 'allow', updatedInput: { questions, answers } });
});

test('multi-select is joined as the terminal would; notes, own words and skips all reach Claude', async (t) => {
  const questions = [
    question('a', ['Auth', 'Search, fuzzy', 'Say "hi"', 'a,b'], true),
    ...['b', 'c', 'd'].map((text) => question(text, ['x, y', 'z'])),
  ];
  const choice = picking(
    [3, 0, 1, 2],
    { picks: [0], text: 'version 3' },
    { picks: [], text: 'Svelte "5"\nplease' },
    [],
  );
  const { answers, annotations } = decided(await (await scene(t)).exchange(asking(...questions), choice)).updatedInput;
  assert.deepEqual(answers, {
    a: 'Auth, "Search, fuzzy", "Say \\"hi\\"", a,b',
    b: 'x, y',
    c: 'Svelte "5"\nplease',
    d: '[No preference]',
  });
  assert.deepEqual(annotations, { b: { notes: 'version 3' } });
});

test('a reply that is empty or names no offered option is never an allow', async (t) => {
  const { computer, phone, nextCard } = await scene(t);
  const hook = computer.hook(asking(question('Which?', ['A', 'B'])));
  const prompt = await nextCard();
  const tooLong = { picks: [], text: 'x'.repeat(9001) };
  for (const choice of [
    picking(),
    picking([2]),
    picking([-1]),
    picking([0, 1]),
    picking([0], [0]),
    picking(tooLong),
    { action: 'allow' },
    {},
  ]) {
    await phone.answerOnce(prompt, choice);
  }
  await phone.answerOnce(prompt, { action: 'terminal' });
  assert.equal(await decisionOf(hook), null);
  assert.equal((await closingOf(prompt)).outcome, 'handed_back');
});

test('two questions with the same text are left to the terminal, with an alert', async (t) => {
  const { computer, nextCard } = await scene(t);
  assert.equal(
    await decisionOf(computer.hook(asking(question('Same?', ['A', 'B']), question('Same?', ['C', 'D'])))),
    null,
  );
  const { card, sound } = await nextCard();
  assert.deepEqual([card.kind, card.actions, sound], ['notice', [], true]);
});

test('unknown fields, other types, big numbers and lone surrogates are echoed untouched', async (t) => {
  const questions =
    '[{"z":12345678901234567890123,"question":"Cut \\ud83d","header":7,"multiSelect":"no","options":[{"label":"A \\ud83d","description":null,"n":1.10},{"label":"B"}]}]';
  const event = `{"cwd":5,"x":"\\ude00","hook_event_name":"PreToolUse","tool_name":"AskUserQuestion","tool_input":{"questions":${questions},"metadata":{"a":1e3},"answers":{"q":"planted"}}}`;
  const { hook, card } = await (await scene(t)).exchange(event, picking([0]));
  assert.equal(card.questions[0].question, 'Cut \ufffd');
  assert.ok(
    hook.stdout.includes(
      `"updatedInput":{"questions":${questions},"metadata":{"a":1e3},"answers":{"Cut \\ud83d":"A \\ud83d"}}`,
    ),
    hook.stdout,
  );
});

test('a question that PreToolUse gave up gets no second card from PermissionRequest, but the next one does', async (t) => {
  const { computer, exchange, lastReason } = await scene(t);
  await exchange(payload('pre_tool_use.question_single'), { action: 'terminal' });
  assert.equal(await decisionOf(computer.hook(payload('permission_request.question_single'))), null);
  assert.equal(await lastReason(), 'repeated');
  assert.equal(decided(await exchange(payload('permission_request.question_single'), picking([1]))).behavior, 'allow');
});
