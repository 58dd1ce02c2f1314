import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { needsClient } from '../support/client.js';
import { ask, bash, call, refuse, say } from '../support/model.js';
import { until } from '../support/until.js';
import { noHookRuns, startScene, statusOf, submitAndLeave } from './scene.js';

/** Replies that write a plan where the client asked for it, and submit it. */
function propose(model, plan) {
  const planFile = () => /\/\S+\/plans\/[\w-]+\.md/.exec(model.inputs[0])[0];
  return [() => call('Write', { file_path: planFile(), content: plan }), call('ExitPlanMode')];
}

async function followUp(phone, lastMessage, text) {
  await phone.type('Tell Claude', text, phone.card(lastMessage));
  await phone.tap('Send', phone.card(lastMessage));
}

describe('with no key pressed after the first prompt', needsClient('chromium'), () => {
  test('a whole task is steered from the phone', async (t) => {
    const { computer, client, phone } = await startScene(t, { mode: 'plan' });
    const { model } = client;
    const [source, precious, tally] = ['app', 'precious', 'tally'].map((name) => join(client.project, `${name}.txt`));
    writeFileSync(source, 'old line\n');
    writeFileSync(precious, '');
    writeFileSync(join(client.project, 'count.sh'), 'echo ran >>tally.txt\n');
    await submitAndLeave(
      client,
      ask('Which framework?', 'React', 'Vue'),
      ...propose(model, '# Plan\n\n1. Change the line\n'),
      call('Read', { file_path: source }),
      call('Edit', { file_path: source, old_string: 'old line', new_string: 'new line' }),
      bash('rm precious.txt'),
      bash('sh count.sh'),
      bash('sh count.sh'),
      say('The line is changed.'),
      say('The tests pass.'),
      say('It is committed.'),
    );

    await phone.tap('Vue');
    await model.reads('"Which framework?"="Vue"');

    await phone.tap('Approve plan', phone.card('Change the line'));
    await model.reads('approved your plan');

    await phone.card('new line').waitFor();
    assert.equal(readFileSync(source, 'utf8'), 'old line\n');
    await phone.tap('Allow', phone.card('new line'));

    await phone.type('Reason', 'Keep that file, it is needed.', phone.card('rm precious.txt'));
    await phone.tap('Deny', phone.card('rm precious.txt'));
    await model.reads('Keep that file, it is needed.');
    assert.equal(readFileSync(source, 'utf8'), 'new line\n');

    await phone.tap('Always allow', phone.card('sh count.sh'));
    await followUp(phone, 'The line is changed.', 'Now run the tests');
    assert.equal(readFileSync(tally, 'utf8'), 'ran\nran\n');
    assert.match(await model.reads('Now run the tests'), /phone/);

    await followUp(phone, 'The tests pass.', 'Then commit it');
    await model.reads('Then commit it');

    await phone.tap('Dismiss', phone.card('It is committed.'));
    await until(() => statusOf(computer, client) === 'idle');
    await noHookRuns(computer);
    assert.ok(existsSync(precious));
    assert.doesNotMatch(client.screen(), /hook (failed|error|reported a problem)/);
  });

  test('a plan is sent back, then approved with edits accepted', async (t) => {
    const { client, phone } = await startScene(t, { mode: 'plan' });
    const { model } = client;
    const created = join(client.project, 'new.txt');
    await submitAndLeave(
      client,
      ...propose(model, '# Plan\n\n1. Be bold\n'),
      ...propose(model, '# Plan\n\n1. Be careful\n'),
      call('Write', { file_path: created, content: 'written\n' }),
    );
    await phone.type('Feedback', 'Add a way back.', phone.card('Be bold'));
    await phone.tap('Keep planning');
    await model.reads('Add a way back.');
    await phone.tap('Approve and accept edits', phone.card('Be careful'));
    await phone.card('Done.').waitFor();
    assert.equal(readFileSync(created, 'utf8'), 'written\n');
  });

  test('"Deny and stop" ends the turn', async (t) => {
    const { computer, client, phone } = await startScene(t);
    await submitAndLeave(client, bash('touch made'));
    await phone.tap('Deny and stop');
    await phone.reaches('taken');
    await until(() => statusOf(computer, client) === 'idle');
    assert.equal(client.model.inputs.length, 1);
    assert.ok(!existsSync(join(client.project, 'made')));
  });

  test('every follow-up that is offered reaches the model, up to the limit of the client', async (t) => {
    const { client, phone } = await startScene(t);
    await submitAndLeave(client, ...Array.from({ length: 9 }, (_, turn) => say(`Result ${turn}.`)));
    for (let turn = 0; turn < 8; turn++) {
      await followUp(phone, `Result ${turn}.`, `Instruction ${turn}.`);
      await client.model.reads(`Instruction ${turn}.`);
    }
    await phone.card('Result 8.').waitFor();
    assert.equal(await phone.card('Result 8.').locator('textarea:visible').count(), 0);
  });

  test('an API error is reported with its cause', async (t) => {
    const { client, phone } = await startScene(t);
    // The client tries a refused request again, with fewer features.
    await submitAndLeave(client, ...Array(10).fill(refuse('the scripted failure')));
    await phone.shows(/the scripted failure/);
  });
});
