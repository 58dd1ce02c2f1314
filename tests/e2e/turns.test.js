import assert from 'node:assert/strict';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { decisionOf } from '../support/computer.js';
import { pairTerminalPhone } from '../support/pairing.js';
import { payload } from '../support/payloads.js';
import { needsPty, openPty } from '../support/pty.js';
import { until } from '../support/until.js';
import { idle, scene, sceneWithDoorbell, stored, using } from './scene.js';

const BLOCKED = '{"attachment":{"type":"hook_blocking_error","hookEvent":"Stop"},"type":"attachment"}\n';
const event = (name, more) => payload(name, { session_id: 'session', prompt_id: 'turn', ...more });
const followUp = { action: 'follow_up', text: 'Now "test" it' };
const passes = async (computer, each, env) => assert.equal(await decisionOf(computer.hook(each, env)), null);

test('a follow-up is context where the client has that, and a block otherwise', async (t) => {
  const { exchange } = await scene(t);
  const newer = await exchange(event('stop'), followUp, { AI_AGENT: 'claude-code_2-1-358_harness' });
  assert.match(newer.output.hookSpecificOutput.additionalContext, /paired phone[^<]*Now "test" it$/);
  const older = await exchange(event('stop'), followUp, { AI_AGENT: 'claude-code_2-1-139_harness' });
  assert.deepEqual(older.output, { decision: 'block', reason: newer.output.hookSpecificOutput.additionalContext });
  assert.equal((await exchange(event('stop'), { action: 'dismiss' })).output, null);
});

test('eight follow-ups in a row work, the ninth is not offered, and a tool call starts the count again', async (t) => {
  const { exchange, computer, nextCard } = await scene(t);
  const eight = async () => {
    for (let count = 0; count < 8; count++)
      assert.ok((await exchange(event(count ? 'stop.hook_active' : 'stop'), followUp)).output);
  };
  await eight();
  await passes(computer, event('stop.hook_active'));
  assert.deepEqual((await nextCard()).card.actions, []);
  await eight();
  await passes(computer, event('post_tool_use.bash'));
  assert.ok((await exchange(event('stop.hook_active'), followUp)).output);
});

test('a long last message is one relay message, and keeps its start and its end', async (t) => {
  const { computer, nextCard, relay, phone } = await scene(t);
  const count = async () => (await stored(relay, phone.peer.topics.down)).length;
  const before = await count();
  computer.hook(event('stop', { last_assistant_message: `Start.\n${'"語"\n'.repeat(5000)}Shall I push?` }));
  const { blocks } = (await nextCard()).card;
  assert.ok(blocks[0].text.startsWith('Start.') && blocks[0].cut > 0 && blocks[1].text.endsWith('Shall I push?'));
  assert.equal(await count(), before + 1);
});

test('three subagents finish, then the turn, then idle_prompt three times: one alert', async (t) => {
  const { computer, rings, allCards } = await sceneWithDoorbell(t, { env: { CCN_FOLLOW_UP: 'off' } });
  const names = [
    ...Array(3).fill(['stop.background_subagent', 'notification.idle_prompt', 'subagent_stop']).flat(),
    'stop',
  ];
  for (const name of [...names, ...Array(3).fill('notification.idle_prompt')])
    await passes(computer, event(name), { CCN_DESKTOP_NOTIFICATIONS: 'off' });
  assert.equal((await allCards()).length, 1);
  assert.equal(rings.length, 1);
});

test('a queued message, or another Stop hook, means no hold and no alert', async (t) => {
  const { computer, allCards, lastReason, exchange } = await scene(t);
  for (const name of ['user_prompt_submit', 'user_prompt_submit', 'stop', 'stop.hook_active'])
    await passes(computer, event(name));
  assert.equal(await lastReason(), 'turn_goes_on');

  const transcript_path = join(computer.home, 'transcript.jsonl');
  writeFileSync(transcript_path, '{"type":"queue-operation","operation":"enqueue"}\n');
  const hook = computer.hook(event('stop', { transcript_path }));
  appendFileSync(transcript_path, BLOCKED);
  assert.equal(await decisionOf(hook), null);
  await passes(computer, event('stop', { transcript_path })); // The other hook was done before this one began.
  appendFileSync(transcript_path, '{"type":"assistant"}\n');
  assert.deepEqual(await allCards(), []);

  // A tool call takes the queued message to the model, so the turn's end is real.
  for (const name of ['user_prompt_submit', 'user_prompt_submit', 'post_tool_use.bash'])
    await passes(computer, event(name));
  assert.ok((await exchange(event('stop', { transcript_path }), followUp)).output);
});

test('another Stop hook is noticed in a transcript that did not exist when the turn stopped', async (t) => {
  const { computer, nextCard, lastReason } = await scene(t);
  const transcript_path = join(computer.home, 'transcript.jsonl');
  const hook = computer.hook(event('stop', { transcript_path }));
  await nextCard();
  writeFileSync(transcript_path, `{"type":"assistant"}\n${BLOCKED}`);
  assert.equal(await decisionOf(hook), null);
  assert.equal(await lastReason(), 'turn_goes_on');
});

test('with a background shell the hold is two minutes at most', async (t) => {
  const { computer, nextCard, relay } = await scene(t);
  const terminal = await pairTerminalPhone(computer, { relay });
  await nextCard();
  computer.hook(event('stop.background_shell'));
  await nextCard();
  const [, left] = await until(async () => /(\d+ s|2 min) left/.exec(await terminal.ok(['answer', '--list'])));
  assert.ok(parseInt(left) <= 120);
});

test('unattended runs get no wait and no alert, unless asked for', async (t) => {
  const { computer, allCards, exchange } = await scene(t, {
    env: { CLAUDE_CODE_ENTRYPOINT: 'sdk-cli', CCN_PRESENCE: 'away' },
  });
  for (const name of ['permission_request.bash', 'stop', 'stop_failure', 'notification.idle_prompt'])
    await passes(computer, event(name));
  assert.deepEqual(await allCards(), []);
  assert.ok((await exchange(event('permission_request.bash'), { action: 'allow' }, { CCN_UNATTENDED: 'on' })).output);
});

test('a failed turn and a form each alert with their cause', async (t) => {
  const { computer, nextCard } = await scene(t);
  await passes(computer, event('stop_failure', { error: 'rate_limit', last_assistant_message: 'Resets at 5pm' }));
  const { card } = await nextCard();
  assert.deepEqual([card.title, card.blocks[0].text], ['Claude stopped at a usage limit', 'Resets at 5pm']);
  await passes(computer, event('elicitation'));
  assert.equal((await nextCard()).card.blocks[0].text, 'Which region?');
});

test('each switch turns off its own kind', async (t) => {
  const { computer, allCards, lastReason } = await scene(t);
  const kinds = {
    QUESTION: 'permission_request.question_single',
    PERMISSION: 'permission_request.exit_plan_mode',
    DONE: 'stop',
    ERROR: 'stop_failure',
  };
  for (const [kind, name] of Object.entries(kinds)) {
    const env = { [`CCN_NOTIFY_ON_${kind}`]: 'off' };
    await passes(computer, event(name), env);
    assert.equal(await lastReason(), 'turned_off');
    await passes(
      computer,
      event(['DONE', 'ERROR'].includes(kind) ? 'notification.idle_prompt' : 'notification.permission_prompt'),
      env,
    );
  }
  assert.deepEqual(await allCards(), []);
});

test(
  'a prompt left to the terminal alerts once when the person leaves, and not if they answer',
  needsPty(),
  async (t) => {
    const { computer, allCards, rings } = await sceneWithDoorbell(t, { env: { CCN_DESKTOP_NOTIFICATIONS: 'off' } });
    const pty = await openPty(t);
    const leftToTerminal = async () => {
      await passes(computer, event('permission_request.bash'), pty.env);
      await passes(computer, event('notification.permission_prompt'), pty.env);
    };
    await leftToTerminal();
    await until(async () => (await computer.json(['status'])).waiting.length === 1);
    await passes(computer, event('permission_request.bash', { hook_event_name: 'PostToolUse' }), pty.env);
    assert.deepEqual(await allCards(), []);

    pty.age(26);
    await leftToTerminal();
    await passes(computer, event('notification.permission_prompt'), pty.env);
    assert.deepEqual(
      (await allCards()).map(({ kind, blocks }) => [kind, blocks[0].text]),
      [['notice', 'perl -e 1']],
    );
    assert.equal(rings.length, 1);
  },
);

test('notify_when_present alerts without a wait', needsPty(), async (t) => {
  const { computer, rings } = await sceneWithDoorbell(t, { env: { CCN_NOTIFY_WHEN_PRESENT: 'on' } });
  await passes(computer, event('permission_request.bash'), (await openPty(t)).env);
  await idle(computer);
  assert.equal(rings.length, 1);
});

test('prompts that fall due together make one buzz, which holds no content', async (t) => {
  const { computer, phone, rings, testAlert, relay } = await sceneWithDoorbell(t);
  const hooks = [1, 2, 3, 4, 5].map((number) => computer.hook(using('Bash', { command: `secret-${number}` })));
  await until(() => phone.prompts.size === 5 && rings.length > 0);
  for (const prompt of phone.prompts.values()) await phone.answerOnce(prompt, { action: 'allow' });
  for (const hook of hooks) await hook.succeeded();
  assert.equal([...phone.prompts.values()].filter(({ sound }) => sound).length, 1);
  assert.deepEqual(rings, [
    { topic: testAlert.topic, title: 'ccn', message: 'Claude is waiting', priority: 4, click: `${relay.url}/` },
  ]);
});

test('a silence keeps the alert back but not the card, and the alert comes when it ends', async (t) => {
  const { computer, nextCard, rings } = await sceneWithDoorbell(t);
  await computer.ok(['config', 'set', 'do_not_disturb', '2h']);
  computer.hook(event('permission_request.bash'));
  assert.equal((await nextCard()).sound, false);
  await sleep(1000); // Nothing marks an alert that is not sent.
  assert.equal(rings.length, 0);
  await computer.ok(['config', 'unset', 'do_not_disturb']);
  await until(() => rings.length === 1);
});
