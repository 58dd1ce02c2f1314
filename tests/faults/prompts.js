// Numbered prompts, each with an answer that fits no other, so that a misrouted one shows.
import assert from 'node:assert/strict';
import { decisionOf } from '../support/computer.js';
import { payload } from '../support/payloads.js';

export const label = (number) => `prompt-${number}-end`;
export const numberIn = (value) => Number(/prompt-(\d+)-end/.exec(JSON.stringify(value))?.[1]);
const reply = (number) => `reply-${number}-end`;

const permission = (text) => ['permission_request.bash', { tool_input: { command: `echo ${text}` } }];
const question = (text) => [
  'pre_tool_use.question_single',
  { tool_input: { questions: [{ question: text, header: 'Test', options: [{ label: 'A' }, { label: 'B' }] }] } },
];

const KINDS = [
  {
    event: question,
    choice: (text) => ({ action: 'answer', answers: [{ picks: [], text }] }),
    check: (output, number) => assert.deepEqual(output.updatedInput.answers, { [label(number)]: reply(number) }),
  },
  {
    event: permission,
    choice: () => ({ action: 'allow' }),
    check: (output) => assert.deepEqual(output.decision, { behavior: 'allow' }),
  },
  {
    // Long enough to travel in three parts.
    event: (text) => permission(`${text} ${'x'.repeat(7000)}`),
    choice: (text) => ({ action: 'deny', text }),
    check: ({ decision: { behavior, message } }, number) => {
      assert.ok(behavior === 'deny' && message.endsWith(reply(number)), message);
    },
  },
];

const kindOf = (number) => KINDS[number % KINDS.length];

export function startHook(computer, number) {
  const [name, fields] = kindOf(number).event(label(number));
  return computer.hook(payload(name, { ...fields, session_id: `session-${number}`, tool_use_id: `tool-${number}` }));
}

export const choiceFor = (number) => kindOf(number).choice(reply(number));

export const canBeAnswered = ({ card }) => card?.actions.length > 0;

export function answerEveryCard(phone) {
  phone.on('card', (prompt) => canBeAnswered(prompt) && phone.answer(prompt, choiceFor(numberIn(prompt.card))));
}

/** Whether the hook gave a decision. If it did, it must be the one meant for this prompt. */
export async function wasAnswered(hook, number, timeout) {
  const decision = await decisionOf(hook, timeout);
  if (decision) kindOf(number).check(decision.hookSpecificOutput, number);
  return decision !== null;
}

export const ask = (computer, number, timeout) => wasAnswered(startHook(computer, number), number, timeout);
