import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { needsClient, prepareClient } from '../support/client.js';
import { Computer } from '../support/computer.js';
import { bash, say } from '../support/model.js';
import { pairPhone } from '../support/phone.js';
import { startRelay } from '../support/relay.js';
import { which } from '../support/tools.js';
import { until } from '../support/until.js';
import { noHookRuns, promptsOn, startScene, statusOf, submitAndLeave } from './scene.js';

const WAITS = { 'a dialog': () => bash('touch made'), 'a finished turn': () => say('All finished.') };
const ENDINGS = {
  Esc: (client) => client.press('Escape'),
  'a killed client': (client) => process.kill(client.pid, 'SIGKILL'),
  'a closed terminal': (client) => process.kill(client.pid, 'SIGHUP'),
};
const WAYS_TO_BLOCK = {
  'exit code 2': 'echo "Keep going, $pass" >&2; exit 2',
  'a decision': `printf '{"decision":"block","reason":"Keep going, %s"}' "$pass"`,
};
/** The client reports an idle prompt after a minute. */
const IDLE_PROMPT_MS = 100_000;

async function assertNothingLeft({ computer, phone }) {
  await phone.reaches('withdrawn');
  await phone.hasNoCard();
  await noHookRuns(computer);
}

describe('no hook and no card outlives', needsClient('chromium'), () => {
  for (const [wait, reply] of Object.entries(WAITS)) {
    for (const [ending, end] of Object.entries(ENDINGS)) {
      test(`${ending}, at ${wait}`, async (t) => {
        const scene = await startScene(t);
        await submitAndLeave(scene.client, reply);
        await scene.phone.card().waitFor();
        end(scene.client);
        await assertNothingLeft(scene);
      });
    }
  }

  for (const command of ['/clear', '/exit']) {
    test(command, async (t) => {
      const scene = await startScene(t);
      await submitAndLeave(scene.client, say('All finished.'));
      await scene.phone.card().waitFor();
      await scene.client.submit(command);
      await until(() => !scene.client.running || !scene.client.screen().includes('All finished.'));
      await assertNothingLeft(scene);
    });
  }
});

describe('nothing is held', needsClient('chromium'), () => {
  test('under `claude -p`', async (t) => {
    const computer = new Computer(t, { env: { CCN_PRESENCE: 'away' } });
    await computer.ok(['setup']);
    const phone = await pairPhone(computer, { relay: await startRelay(t) });
    const { model, project, env } = await prepareClient(computer);
    model.script(bash('touch made'), say('All finished.'));
    const args = ['--permission-mode', 'default', '-p', 'start the task'];
    assert.match(await computer.spawn(which('claude'), args, { cwd: project, env, input: '' }).succeeded(), /finished/);
    assert.equal(await promptsOn(phone), 0);
  });

  test('while the person is at the keyboard', async (t) => {
    const { computer, client, phone } = await startScene(t);
    client.model.script(say('All finished.'));
    await client.submit('start the task');
    await client.shows('All finished.');
    await until(() => statusOf(computer, client) === 'idle');
    assert.equal(await promptsOn(phone), 0);
  });

  test('when a message was queued during the turn', async (t) => {
    const { client, phone } = await startScene(t);
    const queueAndLeave = async () => {
      await client.submit('and one more thing');
      await client.shows('queued');
      client.leave();
      return say('First part finished.');
    };
    await submitAndLeave(client, queueAndLeave, say('Second part finished.'));
    await client.model.reads('and one more thing');
    await phone.card('Second part finished.').waitFor();
    assert.equal(await promptsOn(phone), 1);
  });

  for (const [way, block] of Object.entries(WAYS_TO_BLOCK)) {
    test(`while another Stop hook keeps Claude going by ${way}`, async (t) => {
      const blockTwice = `echo >>stops; pass=$(wc -l <stops); [ "$pass" -gt 2 ] || { ${block}; }`;
      const hooks = { Stop: [{ hooks: [{ type: 'command', command: blockTwice }] }] };
      const { client, phone } = await startScene(t, { hooks });
      await submitAndLeave(client, say('First pass.'), say('Second pass.'), say('Last pass.'));
      await client.model.reads('Keep going, 2');
      assert.doesNotMatch(await phone.page.locator('body').textContent(), /First pass|Second pass/);
      await until(async () => (await promptsOn(phone)) === 1, 'word that the last pass has finished', IDLE_PROMPT_MS);
    });
  }
});
