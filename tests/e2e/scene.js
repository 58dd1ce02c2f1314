import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { sendSigned } from '../../src/app/protocol/relay.js';
import { NodePhone } from '../support/node-phone.js';
import { Computer, decisionOf } from '../support/computer.js';
import { serve } from '../support/http.js';
import { payload } from '../support/payloads.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/until.js';

/** A computer, a relay, and a phone that runs the app's protocol code and can be made to send anything. */
export async function scene(t, { relay, env, args } = {}) {
  relay ??= await startRelay(t);
  const computer = new Computer(t, { env });
  const phone = (await NodePhone.pair(computer, { relay, args })).listen();
  await until(() => phone.isListening);
  const seen = new Set();
  /** The next card that has not been returned yet. */
  const nextCard = async () => {
    const prompt = await until(
      () => [...phone.prompts.values()].find(({ id, card }) => card && !seen.has(id)),
      'a card',
    );
    seen.add(prompt.id);
    return prompt;
  };
  /** Runs a hook, answers its card, and returns `{card, output, hook, closed}`. */
  const exchange = async (event, choice, hookEnv) => {
    const hook = computer.hook(event, hookEnv);
    const prompt = await nextCard();
    await phone.answerOnce(prompt, choice);
    return { card: prompt.card, output: await decisionOf(hook), hook, closed: await closingOf(prompt) };
  };
  const change = (seq, settings, more) =>
    sendSigned(phone.peer, 'control', {
      type: 'change',
      seq,
      settings: Object.entries(settings).map(([key, value]) => ({ key, value, seq, age: 0 })),
      ...more,
    });
  const lastReason = async () => (await computer.json(['log'])).findLast(({ kind }) => kind !== 'phone')?.reason;
  /** Every card so far, once all that the computer does in the background has been done. */
  const allCards = async () => {
    await idle(computer);
    for (const event of await stored(relay, phone.peer.topics.down)) await phone.receive(event);
    return [...phone.prompts.values()].filter(({ card }) => card).map(({ card }) => card);
  };
  return { relay, computer, phone, nextCard, exchange, change, lastReason, allCards };
}

/** A scene whose phone has a doorbell, which makes its alerts countable: `rings` holds them, less pairing's test. */
export async function sceneWithDoorbell(t, options) {
  const rings = [];
  const url = await serve(t, async (request, response) => {
    let body = '';
    for await (const chunk of request) body += chunk;
    if (body) rings.push(JSON.parse(body));
    response.end(body && '{"id":"a","time":1,"event":"message"}\n');
  });
  const made = await scene(t, { ...options, args: ['--doorbell', url] });
  const testAlert = rings.pop();
  return { ...made, rings, testAlert };
}

export const closingOf = (prompt) => until(() => prompt.closed, 'the card to close');

export const idle = (computer) => until(() => computer.processes().length === 0, 'ccn to finish in the background');

export async function stored(relay, topics) {
  const headers = relay.token ? { authorization: `Bearer ${relay.token}` } : {};
  const text = await (await fetch(`${relay.url}/${topics}/json?poll=1&since=all`, { headers })).text();
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export function deviceFiles(computer) {
  const folder = join(computer.ccnHome, 'devices');
  return readdirSync(folder).map((name) => join(folder, name));
}

export const storedDevice = (computer) => JSON.parse(readFileSync(deviceFiles(computer)[0], 'utf8'));

export const asking = (...questions) => payload('permission_request.question_single', { tool_input: { questions } });

export const question = (text, labels, multiSelect = false) => ({
  question: text,
  header: 'Header',
  options: labels.map((label) => ({ label, description: `About ${label}` })),
  multiSelect,
});

export const using = (tool_name, tool_input, more) =>
  payload('permission_request.bash', { tool_name, tool_input, ...more });

export const picking = (...answers) => ({
  action: 'answer',
  answers: answers.map((each) => (Array.isArray(each) ? { picks: each, text: '' } : each)),
});

export const decided = ({ output }) => output.hookSpecificOutput.decision;
