// The whole chain: the real client, ccn's hooks, a relay, and the app in Chromium.
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../support/client.js';
import { Computer } from '../support/computer.js';
import { ask } from '../support/model.js';
import { pairPhone } from '../support/phone.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/until.js';

/**
 * Sets up, pairs and starts everything: `{computer, phone, client}`.
 * `setup` is for `ccn setup`, `pairing` for `pairPhone`, `hooks` are someone else's, and the rest is the client's.
 */
export async function startScene(t, { computer = new Computer(t), setup = [], pairing, hooks, ...options } = {}) {
  if (hooks) writeFileSync(computer.settingsPath, JSON.stringify({ hooks }));
  await computer.ok(['setup', ...setup]);
  const phone = await pairPhone(computer, pairing ?? { relay: await startRelay(t) });
  return { computer, phone, client: await Client.start(computer, options) };
}

/** The person types a task and walks away, and the model then gives these replies. */
export async function submitAndLeave(client, first, ...rest) {
  const leaveFirst = () => {
    client.leave();
    return typeof first === 'function' ? first() : first;
  };
  client.model.script(leaveFirst, ...rest);
  await client.submit('start the task');
}

/** The model asks, the phone taps, and the model must read that answer. */
export async function answerFromPhone({ client, phone }) {
  await submitAndLeave(client, ask('Which framework?', 'React', 'Vue'));
  await phone.shows('Use Vue');
  await phone.tap('Vue');
  await client.model.reads('"Which framework?"="Vue"');
  await phone.reaches('taken');
}

export async function approveInTerminal(client, dialog = 'Do you want to proceed?') {
  await client.shows(dialog);
  await sleep(1500); // The client ignores an Enter that comes just after a dialog opens.
  client.press('Enter');
}

/** How many prompts the phone ever got, whether still cards or in the history. */
export const promptsOn = (phone) => phone.page.locator('[data-id]').count();

export const hooksOf = (computer) => computer.processes().filter(({ command }) => /^\S*ccn hook\b/.test(command));

export function noHookRuns(computer) {
  return until(() => hooksOf(computer).length === 0, () => `the end of ${JSON.stringify(hooksOf(computer))}`);
}

/** What the client's own status file says it is doing. */
export function statusOf(computer, client) {
  try {
    return JSON.parse(readFileSync(`${computer.claudeDir}/sessions/${client.pid}.json`, 'utf8')).status;
  } catch {
    return undefined; // It is being written.
  }
}
