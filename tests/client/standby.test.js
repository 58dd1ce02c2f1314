import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { needsClient } from '../support/client.js';
import { ask, bash, call, say, SUBAGENT_TASK } from '../support/model.js';
import { until } from '../support/until.js';
import { approveInTerminal, hooksOf, noHookRuns, promptsOn, startScene, submitAndLeave } from './scene.js';

const startSubagent = () =>
  call('Agent', {
    description: 'Make a file',
    prompt: `${SUBAGENT_TASK}: make a file`,
    subagent_type: 'general-purpose',
    run_in_background: true,
  });

/** What the phone publishes from now on is held up, as on a slow network, until the returned function is called. */
async function delayPublishing({ page }) {
  await page.evaluate(() => {
    const send = window.fetch;
    const released = new Promise((resolve) => (window.release = resolve));
    window.fetch = async (url, options) => {
      if (options?.method === 'POST') await released;
      return send(url, options);
    };
  });
  return () => page.evaluate(() => window.release());
}

describe('the terminal and the phone side by side', needsClient('chromium'), () => {
  test('someone who leaves after the prompt appears is still reached', async (t) => {
    const { computer, client, phone } = await startScene(t);
    client.model.script(bash('touch made'));
    await client.submit('start the task');
    await client.shows('Do you want to proceed?');
    await phone.page.waitForTimeout(2000); // Long enough for a wrongly sent card to arrive.
    assert.equal(await phone.card().count(), 0);
    assert.notDeepEqual(hooksOf(computer), []);

    // The hook has seen a recent key, so this takes real time.
    await phone.card('touch made').waitFor({ timeout: 60_000 });
    await phone.tap('Allow');
    await until(() => existsSync(join(client.project, 'made')));
  });

  test('a card goes once the terminal approves, while the command still runs', async (t) => {
    const { computer, client, phone } = await startScene(t);
    writeFileSync(join(client.project, 'slow.sh'), 'touch started; until [ -e finish ]; do sleep 0.1; done\n');
    await submitAndLeave(client, bash('sh slow.sh'));
    await phone.card('sh slow.sh').waitFor();
    await approveInTerminal(client);
    const approved = Date.now();
    await phone.shows('Answered at the terminal');
    t.diagnostic(`the card went ${Date.now() - approved} ms after the key`);
    await noHookRuns(computer);
    await until(() => existsSync(join(client.project, 'started')));
    assert.equal(client.model.inputs.length, 1);
    writeFileSync(join(client.project, 'finish'), '');
  });

  test('a tap that comes after the terminal is told so, and never shown as "Denied"', async (t) => {
    const { client, phone } = await startScene(t);
    await submitAndLeave(client, bash('touch made'));
    const release = await delayPublishing(phone);
    await phone.tap('Deny');
    await approveInTerminal(client);
    await until(() => existsSync(join(client.project, 'made')));
    await release();
    await phone.shows(/Too late|the terminal may have answered first/);
    assert.doesNotMatch(await phone.text(), /Denied/);
  });

  test('of two dialogs that are open at once, only the answered one loses its card', async (t) => {
    const { computer, client, phone } = await startScene(t);
    const names = ['first.txt', 'second.txt'];
    for (const name of names) writeFileSync(join(computer.root, name), `the text of ${name}`);
    await submitAndLeave(client, names.flatMap((name) => call('Read', { file_path: join(computer.root, name) })));
    for (const name of names) await phone.card(name).waitFor();
    await client.shows('1 of 2');
    const [answered, other] = client.screen().includes('first.txt)') ? names : names.toReversed();
    await approveInTerminal(client);
    await phone.card(answered).waitFor({ state: 'detached' });
    await phone.tap('Allow', phone.card(other));
    assert.match(await client.model.reads('the text of first.txt'), /the text of second.txt/);
  });

  test('a key hands a question held by PreToolUse to the terminal, for good', async (t) => {
    const { client, phone } = await startScene(t, { setup: ['--pre-tool-use'] });
    await submitAndLeave(client, ask('Which framework?', 'React', 'Vue'));
    await phone.card('Which framework?').waitFor();
    await client.shows('press →');
    client.press('Right');
    await phone.shows('back at the keyboard');
    await approveInTerminal(client, 'enter to select');
    await client.model.reads('"Which framework?"="React"');
    assert.equal(await promptsOn(phone), 1);
  });

  test("a background subagent's prompt is answered from the phone", async (t) => {
    const { client, phone } = await startScene(t);
    client.model.scriptSubagent(bash('touch made'));
    await submitAndLeave(client, startSubagent(), say('The subagent is at work.'), say('The subagent is through.'));
    await phone.shows(/subagent general-purpose/);
    await phone.tap('Allow', phone.card('touch made'));
    await phone.card('The subagent is through.').waitFor();
    assert.ok(existsSync(join(client.project, 'made')));
    assert.equal(await phone.page.getByText('The subagent is at work.').count(), 0);
  });

  test("a key hands a background subagent's prompt to the terminal", async (t) => {
    const { client, phone } = await startScene(t);
    client.model.scriptSubagent(bash('touch made'));
    await submitAndLeave(client, startSubagent());
    await phone.card('touch made').waitFor();
    client.press('Right');
    await phone.shows('back at the keyboard');
    await approveInTerminal(client);
    await until(() => existsSync(join(client.project, 'made')));
  });
});
