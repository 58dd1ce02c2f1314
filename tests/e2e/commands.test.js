import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Computer, decisionOf } from '../support/computer.js';
import { pairTerminalPhone } from '../support/pairing.js';
import { CCN, ROOT } from '../support/paths.js';
import { payload } from '../support/payloads.js';
import { needsPty, startAtTerminal } from '../support/pty.js';
import { startRelay } from '../support/relay.js';
import { needs, which } from '../support/tools.js';
import { until } from '../support/until.js';

async function paired(t) {
  const computer = new Computer(t, { env: { CCN_COMPUTER_NAME: 'desk' } });
  return { computer, phone: await pairTerminalPhone(computer, { relay: await startRelay(t), name: 'Tablet' }) };
}

test('every command has help with examples, and is in the manual', async (t) => {
  const computer = new Computer(t);
  const manual = readFileSync(join(ROOT, 'docs/commands.md'), 'utf8');
  const names = [...(await computer.ok(['--help'])).matchAll(/^ {2}(\w+)/gm)].map(([, name]) => name);
  assert.ok(names.length > 10);
  for (const name of names) {
    assert.match(await computer.ok([name, '--help']), /Usage:[^]*Examples:\n {2}\S/);
    assert.ok(manual.includes(`\`ccn ${name}`), name);
  }
});

test('a wrong call exits 2 with a hint, and a failure exits 1', async (t) => {
  const computer = new Computer(t);
  const cases = [
    [['docter'], 2, /ccn doctor/],
    [['log', '--lots'], 2, /ccn help log/],
    [['pair', '12'], 2, /six digits/],
    [['test'], 1, /ccn pair/],
    [['answer', 'allow'], 1, /not paired/],
    [['devices', 'remove', 'x'], 1, /no phone "x"/],
  ];
  for (const [args, expected, message] of cases) {
    const { code, stdout, stderr } = await computer.run(args);
    assert.deepEqual([code, stdout], [expected, '']);
    assert.match(stderr, message);
  }
});

test('status names the next step until there is none', async (t) => {
  const computer = new Computer(t);
  assert.match(await computer.ok([]), /Next.*ccn setup/);
  await computer.ok(['setup']);
  assert.match(await computer.ok(['status']), /Next.*ccn pair/);
  await pairTerminalPhone(computer, { relay: await startRelay(t) });
  assert.equal((await computer.json([])).next_step, null);
});

test('colour follows the terminal and NO_COLOR', needsPty(), async (t) => {
  const computer = new Computer(t);
  const atTerminal = (env) => startAtTerminal(computer, [CCN, 'help'], { env: { TERM: 'xterm', ...env } }).succeeded();
  assert.ok((await atTerminal()).includes('\x1b['));
  assert.ok(![await atTerminal({ NO_COLOR: '1' }), await computer.ok(['help'])].join().includes('\x1b['));
});

const COMPLETE = {
  bash: (line) =>
    `eval "$("$0" completions bash)"; COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _ccn; echo "\${COMPREPLY[@]}"`,
  zsh: (line) =>
    `compdef() { :; }; compadd() { shift; print -- \${(M)@:#\${words[-1]}*}; }; eval "$("$0" completions zsh)"; words=(${line}); CURRENT=$#words; _ccn`,
  fish: (line) => `$argv[1] completions fish | source; complete -C '${line}'`,
  pwsh: (line) =>
    `& '${CCN}' completions powershell | Out-String | Invoke-Expression; (TabExpansion2 '${line}' ${line.length}).CompletionMatches.CompletionText #`,
};
for (const [shell, script] of Object.entries(COMPLETE)) {
  test(`${shell} completes commands, options and keys`, needs(shell), async (t) => {
    const computer = new Computer(t, {
      env: { DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1', POWERSHELL_TELEMETRY_OPTOUT: '1' },
    });
    for (const [line, expected] of [
      ['ccn doc', 'doctor'],
      ['ccn pair --local --ho', '--host'],
      ['ccn config set qui', 'quiet_hours'],
    ]) {
      assert.equal(
        (await computer.spawn(which(shell), ['-c', script(line), CCN], { input: '' }).succeeded()).trim(),
        expected,
      );
    }
  });
}

test('ask prints the answer, and fails on a skip or a timeout', async (t) => {
  const { computer, phone } = await paired(t);
  const ask = async (args, choice) =>
    (await Promise.all([computer.run(['ask', ...args]), phone.ok(['answer', ...choice])]))[0];
  assert.equal((await ask(['Deploy?', 'Yes', 'No'], ['no'])).stdout, 'No\n');
  assert.equal((await ask(['--multi', 'Which?', 'a', 'b, c', 'd'], ['b, c, 3'])).stdout, 'b, c\nd\n');
  assert.deepEqual(JSON.parse((await ask(['--json', 'Name?'], ['--text', 'v2'])).stdout), {
    options: [],
    text: 'v2',
    phone: 'Tablet',
  });
  assert.equal((await ask(['Deploy?', 'Yes'], ['skip'])).code, 1);
  assert.match((await computer.run(['ask', '--timeout', '1', 'Anyone?'])).stderr, /in time/);
});

test('test succeeds for each kind once the phone answers, and the log says who did', async (t) => {
  const { computer, phone } = await paired(t);
  for (const [kind, choice] of [
    ['question', 'Yes'],
    ['permission', 'deny'],
    ['plan', 'approve-edits'],
    ['done', 'go on'],
  ]) {
    const [printed] = await Promise.all([computer.ok(['test', kind]), phone.ok(['answer', choice])]);
    assert.match(printed, /Tablet answered/);
    const [entry] = await computer.json(['log', '--last', '1']);
    assert.deepEqual([entry.kind, entry.reason, entry.phone], [kind, 'answered', 'Tablet']);
  }
});

test('answer refuses a choice that the card does not offer, and --match picks the card', async (t) => {
  const { computer, phone } = await paired(t);
  const [question, fetch] = ['question_single', 'web_fetch'].map((name) =>
    computer.hook(payload(`permission_request.${name}`)),
  );
  const { code, stderr } = await phone.run(['answer', '--match', 'framework', 'allow']);
  assert.equal(code, 1);
  assert.match(stderr, /React \| Vue/);
  await phone.ok(['answer', '--match', 'example.com', 'deny', '--text', 'Not that site']);
  assert.match(await fetch.succeeded(), /Not that site/);
  assert.ok(question.running);
});

test('answer with no choice shows each card and asks, and says when one goes', async (t) => {
  const { computer, phone } = await paired(t);
  const terminal = phone.start(['answer']);
  const reply = async (name, shown, ...lines) => {
    const hook = computer.hook(payload(name));
    await terminal.says(shown);
    terminal.write(`${lines.join('\n')}\n`);
    return JSON.stringify(await decisionOf(hook));
  };
  assert.match(
    await reply('permission_request.question_multiple', /2 {2}Vue {2}Use Vue/, 'Svelte', '1,3'),
    /"Svelte".*"Auth, Export"/,
  );
  assert.match(await reply('permission_request.edit', /-old\n {2}\+new/, 'yes', 'deny Keep it'), /"deny".*Keep it/);
  assert.match(await reply('permission_request.exit_plan_mode', /1\. Add tests/, 'approve'), /"mode":"default"/);
  assert.match(await reply('stop', /First answer/, 'stop the server'), /stop the server/);
  const withdrawn = computer.hook(payload('permission_request.bash'));
  await terminal.says(/perl -e 1/);
  withdrawn.kill();
  await terminal.says(/Gone: it was withdrawn/);
});

test('a pairing can be removed from either side', async (t) => {
  const [first, second] = [await paired(t), await paired(t)];
  await first.computer.ok(['devices', 'remove', 'Tablet']);
  assert.match((await first.phone.run(['answer', 'allow'])).stderr, /not paired/);
  await second.phone.ok(['answer', '--unpair', 'desk']);
  await second.computer.hook(payload('session_start')).succeeded();
  await until(async () => (await second.computer.json(['devices'])).length === 0);
});
