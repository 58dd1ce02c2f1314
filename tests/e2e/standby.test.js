import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { decisionOf } from '../support/computer.js';
import { payload } from '../support/payloads.js';
import { needsPty, openPty } from '../support/pty.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/until.js';
import { closingOf, scene, using } from './scene.js';

const { session_id } = payload('permission_request.bash');
const reading = (file_path) => using('Read', { file_path });

/** A scene with a terminal that was last used long ago, and a dialog open in it. */
async function atDialog(t) {
  const [made, pty] = [await scene(t), await openPty(t)];
  const setStatus = (status, statusUpdatedAt = Date.now()) =>
    made.computer.writeStatus(pty.pid, {
      sessionId: session_id,
      status,
      waitingFor: 'permission prompt',
      statusUpdatedAt,
    });
  pty.age(3600);
  setStatus('waiting');
  const waiting = async (count) => until(async () => (await made.computer.json(['status'])).waiting.length === count);
  return { ...made, pty, setStatus, waiting, hook: (event, env) => made.computer.hook(event, { ...pty.env, ...env }) };
}

test('someone who leaves after the dialog opens gets the card', needsPty(), async (t) => {
  const { hook, pty, phone, nextCard, waiting } = await atDialog(t);
  pty.age(27);
  const process = hook(payload('permission_request.bash'));
  await waiting(1);
  assert.equal(phone.prompts.size, 0);
  const prompt = await nextCard();
  await phone.answerOnce(prompt, { action: 'allow' });
  assert.equal((await decisionOf(process)).hookSpecificOutput.decision.behavior, 'allow');
  assert.equal((await closingOf(prompt)).outcome, 'taken');
});

test(
  'a key does not end a standby, but the phone is told that the terminal may have been first',
  needsPty(),
  async (t) => {
    const { hook, pty, phone, nextCard, computer } = await atDialog(t);
    const process = hook(payload('permission_request.bash'));
    const prompt = await nextCard();
    await pty.type();
    writeFileSync(join(computer.claudeDir, `sessions/${pty.pid}.json`), '{"status":"bu');
    await phone.answerOnce(prompt, { action: 'deny' });
    assert.equal((await decisionOf(process)).hookSpecificOutput.decision.behavior, 'deny');
    assert.equal((await closingOf(prompt)).outcome, 'unsure');
  },
);

test(
  'the card goes when the dialog closes or the next one opens, however long the command then runs',
  needsPty(),
  async (t) => {
    const { hook, nextCard, setStatus } = await atDialog(t);
    for (const status of ['waiting', 'busy']) {
      const process = hook(payload('permission_request.bash'));
      const prompt = await nextCard();
      await sleep(1100); // Within the first second a new stamp is the file catching up.
      setStatus(status);
      assert.equal(await decisionOf(process), null);
      assert.equal((await closingOf(prompt)).outcome, 'terminal');
    }
  },
);

test('of two open prompts, only the one answered in the terminal goes', needsPty(), async (t) => {
  const { hook, phone, waiting } = await atDialog(t);
  const [first, second] = ['/a', '/b'].map((path) => hook(reading(path)));
  const [a, b] = [await phone.card('"/a"'), await phone.card('"/b"')];
  await hook({ ...reading('/a'), hook_event_name: 'PostToolUse' }).succeeded();
  assert.equal(await decisionOf(first), null);
  assert.equal((await closingOf(a)).outcome, 'terminal');
  await hook(payload('user_prompt_submit.task_notification', { session_id })).succeeded();
  await waiting(1);
  await phone.answerOnce(b, { action: 'allow' });
  assert.notEqual(await decisionOf(second), null);
});

test("with a subagent's dialog queued too, any key since the prompt makes the phone unsure", needsPty(), async (t) => {
  const { hook, pty, phone, nextCard, setStatus } = await atDialog(t);
  for (const [isShared, outcome] of [
    [false, 'taken'],
    [true, 'unsure'],
  ]) {
    pty.age(3600);
    setStatus('waiting', Date.now() + 5000); // However slowly the hook starts, the dialog is its own.
    const process = hook(payload('permission_request.bash'));
    const prompt = await nextCard();
    if (isShared)
      await hook({ ...payload('permission_request.subagent'), session_id }, { CCN_PRESENCE: 'present' }).succeeded();
    await sleep(3000);
    pty.age(9.5); // So the last key may have come just after the prompt.
    await phone.answerOnce(prompt, { action: 'deny' });
    await process.succeeded();
    assert.equal((await closingOf(prompt)).outcome, outcome);
  }
});

test('two entries that run ccn for one event make one card', needsPty(), async (t) => {
  const { hook, nextCard, lastReason } = await atDialog(t);
  hook(reading('/a'));
  await nextCard();
  assert.equal(await decisionOf(hook(reading('/a'))), null);
  assert.equal(await lastReason(), 'repeated');
});

test('with a status file that never shows the dialog it is a hold, which a key ends', needsPty(), async (t) => {
  const { hook, pty, nextCard, setStatus } = await atDialog(t);
  setStatus('busy');
  const process = hook(payload('permission_request.bash'));
  const prompt = await nextCard();
  await pty.type();
  assert.equal(await decisionOf(process), null);
  assert.equal((await closingOf(prompt)).outcome, 'keyboard');
});

test('a standby outlasts a lost relay, and publishes its card again', needsPty(), async (t) => {
  const { hook, phone, nextCard, relay } = await atDialog(t);
  const process = hook(payload('permission_request.bash'));
  const prompt = await nextCard();
  await relay.process.stop();
  phone.prompts.clear();
  await startRelay(t, { port: relay.port });
  await phone.answerOnce(await phone.card('perl', 60_000), { action: 'allow' });
  assert.notEqual(await decisionOf(process), null);
  assert.ok(phone.prompts.has(prompt.id));
});

test(
  'SIGTERM, a dead client, the end of the session and a killed hook each withdraw the card',
  needsPty(),
  async (t) => {
    const { hook, pty, nextCard } = await atDialog(t);
    const endings = [
      (process) => process.kill(),
      () => hook(payload('session_end', { session_id })).succeeded(),
      async (process) => {
        process.kill('SIGKILL');
        await process.exited();
        await hook(payload('session_start')).succeeded();
      },
      () => pty.close(),
    ];
    for (const end of endings) {
      const process = hook(payload('permission_request.bash'));
      const prompt = await nextCard();
      await end(process);
      assert.equal((await closingOf(prompt)).outcome, 'cancelled');
      const { code, signal, stdout } = await process.exited();
      assert.ok(stdout === '' && (code === 0 || signal === 'SIGKILL'));
    }
  },
);

test('with presence = away, a key ends a hold even straight after the last one', needsPty(), async (t) => {
  const [{ computer, nextCard }, pty] = [await scene(t), await openPty(t)];
  await pty.type();
  const process = computer.hook(payload('stop'), { ...pty.env, CCN_PRESENCE: 'away' });
  const prompt = await nextCard();
  await sleep(200); // The watcher starts just after the card sets out.
  await pty.type();
  assert.equal(await decisionOf(process), null);
  assert.equal((await closingOf(prompt)).outcome, 'keyboard');
});
