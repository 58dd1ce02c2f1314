import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { NodePhone } from '../support/node-phone.js';
import { Computer, decisionOf } from '../support/computer.js';
import { payload } from '../support/payloads.js';
import { closingOf, decided, scene, using } from './scene.js';

const allow = { action: 'allow' };
const texts = ({ blocks }) => blocks.map(({ text }) => text);

test('each answer to a permission has the output that the client acts on', async (t) => {
  const { exchange } = await scene(t);
  const event = payload('permission_request.bash_compound');
  assert.deepEqual(decided(await exchange(event, allow)), { behavior: 'allow' });
  const always = await exchange(event, { action: 'always' });
  assert.deepEqual(decided(always), { behavior: 'allow', updatedPermissions: event.permission_suggestions });
  assert.match(always.card.always[1], /every command that starts with “git push”.*in this project from now on/);
  assert.match(
    decided(await exchange(event, { action: 'deny', text: 'Use "make"' })).message,
    /paired phone.*Use "make"$/,
  );
  const { behavior, interrupt } = decided(await exchange(event, { action: 'stop' }));
  assert.deepEqual([behavior, interrupt], ['deny', true]);
});

test('a plan is approved with its input and a mode, or sent back with feedback', async (t) => {
  const { exchange } = await scene(t);
  const event = payload('permission_request.exit_plan_mode');
  for (const [action, mode] of [
    ['approve', 'default'],
    ['approve_edits', 'acceptEdits'],
  ]) {
    const updatedPermissions = [{ type: 'setMode', mode, destination: 'session' }];
    assert.deepEqual(decided(await exchange(event, { action })), {
      behavior: 'allow',
      updatedInput: event.tool_input,
      updatedPermissions,
    });
  }
  assert.match(
    decided(await exchange(event, { action: 'revise', text: 'Add a rollback' })).message,
    /keep planning.*Add a rollback/,
  );
});

test('cards give enough to decide', async (t) => {
  const { exchange, computer } = await scene(t);
  const card = async (event) => (await exchange(event, allow)).card;
  const cwd = join(computer.home, 'shop');
  mkdirSync(join(cwd, '.git'), { recursive: true });
  writeFileSync(join(cwd, '.git/HEAD'), 'ref: refs/heads/fix/cart\n');
  const command = await card(
    using('Bash', { command: 'ls\u202e\r', description: 'List', dangerouslyDisableSandbox: true }, { cwd }),
  );
  assert.deepEqual(texts(command), ['ls⟨U+202E⟩⟨U+000D⟩', 'List', cwd, 'true']);
  assert.deepEqual(
    [command.project, command.branch, command.blocks[3].label],
    ['shop', 'fix/cart', 'dangerouslyDisableSandbox'],
  );
  const edit = await card(payload('permission_request.edit'));
  assert.deepEqual(texts(edit), ['/home/user/project/app.txt', '-old\n+new']);
  assert.match(edit.always[0], /accept edits/);
  assert.deepEqual(texts(await card(payload('permission_request.write'))), ['/home/user/project/new.txt', 'hello\n']);
  assert.equal(
    (await card(using('Write', { file_path: join(cwd, '.git/HEAD'), content: '' }))).title,
    'Overwrite a file',
  );
  assert.equal(texts(await card(payload('permission_request.web_fetch')))[0], 'https://example.com/');
  assert.equal((await card(payload('permission_request.mcp'))).title, 'Use echo from the MCP server demo');
  assert.equal((await card(payload('permission_request.subagent'))).agent, 'general-purpose');
  assert.deepEqual(texts(await card(using('Teleport', { to: 'C:\\new\\table', with: { a: [1] } }))), [
    'C:\\new\\table',
    '{"a":[1]}',
  ]);
});

test('"Always allow" saves only what the card put into words', async (t) => {
  const { exchange } = await scene(t);
  const known = payload('permission_request.bash').permission_suggestions[0];
  const unknown = { type: 'setMode', mode: 'bypassPermissions', destination: 'session' };
  const event = (...permission_suggestions) => payload('permission_request.bash', { permission_suggestions });
  assert.deepEqual(decided(await exchange(event(unknown, known), { action: 'always' })).updatedPermissions, [known]);
  assert.ok(!(await exchange(event(unknown), allow)).card.actions.includes('always'));
});

test('large commands arrive whole, and one that cannot is not offered for approval', async (t) => {
  const { exchange } = await scene(t);
  for (const command of [
    '&'.repeat(3700),
    '語'.repeat(22_000),
    '"'.repeat(65_536),
    `${'echo a; '.repeat(625)}rm -rf ~`,
  ]) {
    assert.equal(texts((await exchange(using('Bash', { command }), allow)).card)[0], command);
  }
  const { card } = await exchange(using('Bash', { command: 'x'.repeat(200_000) }), { action: 'deny' });
  assert.deepEqual(card.actions, ['deny', 'stop', 'terminal']);
  assert.equal(card.blocks[0].text.length + card.blocks[0].cut, 200_000);
});

test('a 31 MB file is cut with a count, and an event past 32 MB is left to the terminal', async (t) => {
  const { exchange, computer } = await scene(t);
  const writing = (size) => using('Write', { file_path: '/a', content: 'x'.repeat(size) });
  const { text, cut } = (await exchange(writing(31 << 20), allow)).card.blocks[1];
  assert.ok(text.length >= 65_536 && text.length + cut === 31 << 20);
  assert.equal(await decisionOf(computer.hook(writing(33 << 20))), null);
  assert.match(await computer.ok(['log']), /larger than 32 MB/);
});

test('of answers from two phones the first wins, and both are told which', async (t) => {
  const { computer, relay, phone, nextCard } = await scene(t);
  const second = (await NodePhone.pair(computer, { relay })).listen();
  assert.match((await nextCard()).card.title, /new phone/);
  const hook = computer.hook(payload('permission_request.bash'));
  const [mine, theirs] = [await nextCard(), await second.card('perl')];
  await phone.answerOnce(mine, allow);
  await second.answerOnce(theirs, { action: 'deny' });
  assert.equal(decided({ output: await decisionOf(hook) }).behavior, 'allow');
  for (const prompt of [mine, theirs]) assert.equal((await closingOf(prompt)).nonce, mine.nonce);
});

test('ten waiting hooks on two computers each get their own answer', async (t) => {
  const { computer, relay, phone } = await scene(t);
  const other = new Computer(t);
  const ends = [
    [computer, phone],
    [other, (await NodePhone.pair(other, { relay })).listen()],
  ];
  const waits = [...Array(10).keys()].map((number) => {
    const [host, itsPhone] = ends[number % 2];
    return { number, itsPhone, hook: host.hook(using('Bash', { command: `job-${number}` })) };
  });
  for (const { number, itsPhone } of [7, 2, 9, 0, 4, 1, 8, 3, 6, 5].map((index) => waits[index])) {
    await itsPhone.answerOnce(await itsPhone.card(`job-${number}`), { action: 'deny', text: `reason-${number}` });
  }
  for (const { number, hook } of waits) assert.match(await hook.succeeded(), new RegExp(`reason-${number}"`));
});
