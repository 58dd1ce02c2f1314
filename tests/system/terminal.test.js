import assert from 'node:assert/strict';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { payload } from '../support/payloads.js';
import { needsPty, openPty, shellWords, startAtTerminal } from '../support/pty.js';
import { needs } from '../support/tools.js';
import { DEADLINE_MS, until } from '../support/until.js';
import { freeze } from './desktop.js';
import { QUESTION, Scene, SHORT_THRESHOLD } from './scene.js';

const STOP = payload('stop');

async function atTerminal(t, idleSeconds) {
  const [scene, pty] = [await Scene.paired(t), await openPty(t)];
  pty.age(idleSeconds);
  return { scene, pty };
}

describe('presence at a real terminal', { ...needsPty(), concurrency: 3 }, () => {
  test('the ceiling ends a hold', async (t) => {
    const { scene, pty } = await atTerminal(t, 3600);
    const started = Date.now();
    const hook = await scene.waiting({ ...pty.env, CCN_HOLD_CEILING_SECONDS: '30' });
    await scene.ends(hook, 'ceiling', 30_000 + DEADLINE_MS);
    assert.ok(Date.now() - started >= 30_000);
  });

  test('someone who leaves after the dialog opens is reached, but not while they type', async (t) => {
    const { scene, pty } = await atTerminal(t, 0);
    const event = payload('permission_request.question_single');
    scene.writeStatus(pty.pid, { sessionId: event.session_id, status: 'waiting', statusUpdatedAt: Date.now() });
    const hook = await scene.waiting({ ...pty.env, ...SHORT_THRESHOLD }, event);
    const phone = scene.phone.start(['answer', 'Vue']);
    const stopTypingAt = Date.now() + 13_000;
    await until(() => pty.type().then(() => Date.now() > stopTypingAt), 'longer than the threshold');
    assert.ok(phone.running && hook.running);
    assert.match(await hook.succeeded(), /"Vue"/);
  });

  test('present means no wait', async (t) => {
    const { scene, pty } = await atTerminal(t, 3600);
    await pty.type();
    await scene.isPresent(pty.env);
    await scene.ends(scene.hook(STOP, pty.env), 'present');
  });

  test('a key ends a hold, and still reaches Claude', async (t) => {
    const { scene, pty } = await atTerminal(t, 3600);
    for (const event of [QUESTION, STOP, payload('permission_request.subagent')]) {
      pty.age();
      const hook = await scene.waiting(pty.env, event);
      await pty.type();
      await scene.ends(hook, 'keyboard');
    }
  });

  test('a key ends a hold while the relay is frozen', async (t) => {
    const { scene, pty } = await atTerminal(t, 3600);
    const hook = await scene.waiting(pty.env);
    freeze(t, scene.relay.process.pid);
    await pty.type();
    await scene.ends(hook, 'keyboard');
  });

  test('the threshold divides present from away', async (t) => {
    const { scene, pty } = await atTerminal(t, 300);
    await scene.isPresent({ ...pty.env, CCN_PRESENCE_THRESHOLD_SECONDS: '600' });
    await scene.isAway({ ...pty.env, CCN_PRESENCE_THRESHOLD_SECONDS: '290' });
  });

  test("Claude's output, and keys in another terminal, are not input", async (t) => {
    const { scene, pty } = await atTerminal(t, 3600);
    const hook = await scene.waiting(pty.env);
    writeFileSync(pty.path, 'a spinner');
    await (await openPty(t)).type();
    await scene.phoneAnswers(hook);
  });

  test('an access time in the future is present', async (t) => {
    const { scene, pty } = await atTerminal(t, -3600);
    await scene.isPresent(pty.env);
  });

  test('the presence setting overrides the reading, and a key still ends the hold', async (t) => {
    const { scene, pty } = await atTerminal(t, 3600);
    await scene.isPresent({ ...pty.env, CCN_PRESENCE: 'present' });
    pty.age(0);
    await scene.isAway({ ...pty.env, CCN_PRESENCE: 'away' });
    pty.age(9);
    const hook = await scene.waiting({ ...pty.env, CCN_PRESENCE: 'away' });
    await pty.type();
    await scene.ends(hook, 'keyboard');
  });

  test('finding someone present costs no thread, socket or child', needs('strace'), async (t) => {
    const { scene, pty } = await atTerminal(t, 0);
    const trace = join(scene.tmp, 'trace');
    const calls = 'trace=socket,socketpair,clone,?clone3,?fork,?vfork';
    const args = ['-f', '-qq', '-o', trace, '-e', calls, scene.binary, 'hook'];
    const env = { ...pty.env, DISPLAY: ':65000' };
    await scene.ends(scene.spawn('strace', args, { input: JSON.stringify(QUESTION), env }), 'present');
    assert.equal(readFileSync(trace, 'utf8'), '');
  });

  test("with no CLAUDE_PID, the terminal is an ancestor's, but none above Claude Code", async (t) => {
    const scene = await Scene.paired(t);
    const [event, claude] = [join(scene.tmp, 'event.json'), join(scene.bin, 'claude')];
    writeFileSync(event, JSON.stringify(QUESTION));
    const hook = `${shellWords([scene.binary, 'hook'])} <${shellWords([event])}; true`;
    const start = (script) => startAtTerminal(scene, ['sh', '-c', script], { env: { CLAUDE_CODE_ENTRYPOINT: 'cli' } });

    await start(hook).succeeded();
    assert.equal(await scene.lastReason(), 'present');

    symlinkSync('/bin/sh', claude);
    await start(`${shellWords([claude, '-c', hook])} </dev/null >/dev/null; true`).succeeded();
    assert.equal(await scene.lastReason(), 'presence_unknown');
  });
});

describe('when no source can tell', needsPty(), () => {
  test('under Claude Code the phone is alerted, and nothing is held', async (t) => {
    const scene = await Scene.paired(t);
    const phone = scene.phone.start(['answer']);
    await scene.ends(scene.hook(QUESTION, scene.editor()), 'presence_unknown');
    await phone.says(new RegExp(QUESTION.tool_input.questions[0].header));
  });

  test('from a script the person is away', async (t) => {
    const scene = await Scene.paired(t);
    await scene.isAway({ ...scene.editor(), CLAUDE_CODE_ENTRYPOINT: undefined });
  });

  test('presence = away brings the hold back', async (t) => {
    const scene = await Scene.paired(t);
    await scene.isAway({ ...scene.editor(), CCN_PRESENCE: 'away' });
  });
});
