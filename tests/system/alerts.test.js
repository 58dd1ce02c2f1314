import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { decisionOf } from '../support/computer.js';
import { payload } from '../support/payloads.js';
import { needsPty, openPty } from '../support/pty.js';
import { needs } from '../support/tools.js';
import { freeze, startDunst } from './desktop.js';
import { OVER_SSH, QUESTION, Scene } from './scene.js';

const PROMPTS = {
  question: payload('permission_request.question_single'),
  permission: payload('permission_request.bash'),
  done: payload('stop'),
  error: payload('stop_failure'),
};
const AWKWARD = [
  'sort <in.txt >out.txt',
  String.raw`type C:\new\table \074b\076`,
  '--help -u critical',
  `echo "<b>a</b>" &amp; 'b' && $(id) %s è 日本 🙂\n\tsecond line`,
];

const command = (text) => payload('permission_request.bash', { tool_input: { command: text } });
const reminder = (type, prompt) => payload(`notification.${type}`, { session_id: prompt.session_id });

function hoursFromNow(...offsets) {
  const clock = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  return { TZ: 'UTC', CCN_QUIET_HOURS: offsets.map(clock).join('-') };
}

describe('desktop alerts from a real dunst', { ...needsPty(), ...needs('dunst', 'dbus-send', 'Xvfb', 'xauth') }, () => {
  /** Someone who has just typed in Claude's terminal. `alerts(event, env)` counts the alerts that one event gives. */
  async function atDesk(t, scene = new Scene(t), options = {}) {
    const [dunst, pty] = [await startDunst(scene, options), await openPty(t)];
    const env = { ...pty.env, ...dunst.env, CCN_PRESENCE_THRESHOLD_SECONDS: '600' };
    async function alerts(event, more) {
      const before = (await dunst.shown()).length;
      // The same event twice in a second, in one session, would be one prompt.
      assert.equal(await scene.settle({ ...event, session_id: randomUUID() }, { ...env, ...more }), null);
      return (await dunst.shown()).length - before;
    }
    return { scene, dunst, pty, env, alerts };
  }

  for (const markup of ['full', 'no']) {
    test(`awkward text is shown exactly, with no phone paired (markup = ${markup})`, async (t) => {
      const { scene, dunst, env } = await atDesk(t, new Scene(t), { markup });
      for (const text of AWKWARD) {
        await scene.settle(command(text), { ...env, CLAUDE_PROJECT_DIR: '/src/<i>a&b' });
        assert.deepEqual(await dunst.next(), { title: 'Run a command · <i>a&b', text });
      }
      await scene.settle(command('rm \u202etxt\0\x1b[2K'), env);
      assert.equal((await dunst.next()).text, 'rm ⟨U+202E⟩txt⟨U+0000⟩⟨U+001B⟩[2K');
    });
  }

  test('every question, permission and failure alerts, and a finished turn unless they have just typed', async (t) => {
    const { pty, alerts } = await atDesk(t);
    for (const kind of ['question', 'permission', 'error']) assert.equal(await alerts(PROMPTS[kind]), 1, kind);
    assert.equal(await alerts(PROMPTS.done), 0);
    pty.age();
    assert.equal(await alerts(PROMPTS.done), 1);
  });

  test('a turn that is not over, and an unattended run, do not alert', async (t) => {
    const { pty, alerts } = await atDesk(t);
    pty.age();
    assert.equal(await alerts(payload('stop.background_subagent')), 0);
    assert.equal(await alerts(PROMPTS.permission, { CLAUDE_CODE_SESSION_ATTENDED: '0' }), 0);
  });

  test('each notify_on switch silences its own kind and no other', async (t) => {
    const { pty, alerts } = await atDesk(t);
    pty.age();
    for (const off of Object.keys(PROMPTS)) {
      for (const [kind, event] of Object.entries(PROMPTS)) {
        const count = await alerts(event, { [`CCN_NOTIFY_ON_${off.toUpperCase()}`]: 'off' });
        assert.equal(count, kind === off ? 0 : 1, `${kind} with notify_on_${off} off`);
      }
    }
  });

  test('quiet hours, do-not-disturb and desktop_notifications silence it', async (t) => {
    const { scene, alerts } = await atDesk(t);
    assert.equal(await alerts(PROMPTS.permission, hoursFromNow(-1, 1)), 0);
    assert.equal(await alerts(PROMPTS.permission, hoursFromNow(1, -1)), 1);
    assert.equal(await alerts(PROMPTS.permission, { CCN_DESKTOP_NOTIFICATIONS: 'off' }), 0);
    await scene.ok(['config', 'set', 'do_not_disturb', '2h']);
    assert.equal(await alerts(PROMPTS.permission), 0);
    await scene.ok(['config', 'set', 'do_not_disturb', 'off']);
    assert.equal(await alerts(PROMPTS.permission), 1);
  });

  test('a held prompt alerts when its hold begins', async (t) => {
    const { scene, dunst, pty, env } = await atDesk(t, await Scene.paired(t));
    pty.age();
    const hook = await scene.waiting(env);
    assert.ok((await dunst.next()).text.includes(QUESTION.tool_input.questions[0].question));
    await scene.phoneAnswers(hook);
  });

  test('a frozen relay does not keep the alert from the desktop', async (t) => {
    const { scene, dunst, env } = await atDesk(t, await Scene.paired(t));
    freeze(t, scene.relay.process.pid);
    await scene.isPresent(env);
    assert.ok((await dunst.next()).text.includes(QUESTION.tool_input.questions[0].question));
  });

  test('a frozen daemon delays nothing, and is given up', async (t) => {
    const { scene, dunst, env } = await atDesk(t);
    freeze(t, dunst.pid);
    assert.equal(await decisionOf(scene.hook(PROMPTS.permission, env)), null);
    assert.equal(scene.errands().length, 1, 'the hook has exited while its alert still waits');
    await scene.settle(payload('session_end'), env);
    assert.match((await scene.json(['log'])).at(-1).detail, /Notifications: it does not respond/);
  });

  test('doctor names the daemon, or says how to get one', async (t) => {
    const { scene, dunst, env } = await atDesk(t);
    assert.match((await scene.run(['doctor'], { env })).stdout, /dunst \d/);
    freeze(t, dunst.pid);
    assert.match((await scene.run(['doctor'], { env })).stdout, /start a notification daemon/);
  });

  test("over ssh, the remote computer's desktop is left alone", async (t) => {
    const { scene, dunst, env } = await atDesk(t);
    await scene.settle(PROMPTS.permission, { ...env, ...OVER_SSH });
    await scene.settle(reminder('permission_prompt', PROMPTS.permission), { ...env, ...OVER_SSH });
    assert.deepEqual(await dunst.shown(), []);
  });
});

describe('alerts through the terminal', needsPty(), () => {
  /** The sequences from a prompt and from two notifications of it. */
  async function sequences(t, event, env, type = 'permission_prompt') {
    const [scene, pty] = [new Scene(t), await openPty(t)];
    const outputs = [];
    for (const each of [event, reminder(type, event), reminder(type, event)]) {
      outputs.push(await scene.settle(each, { ...pty.env, ...env }));
    }
    return outputs.filter(Boolean).map((output) => {
      assert.deepEqual(Object.keys(output), ['terminalSequence']);
      return output.terminalSequence;
    });
  }
  const project = { CLAUDE_PROJECT_DIR: '/src/shop' };

  test('over ssh a prompt gives one sequence, in the dialect of the terminal', async (t) => {
    const alert = (env) => sequences(t, command('a; b\nc \x07'), { ...OVER_SSH, ...project, ...env });
    const [title, body] = ['Run a command · shop', 'a; b ↵ c ⟨U+0007⟩'];
    assert.deepEqual(await alert({ TERM: 'xterm-ghostty' }), [`\x1b]777;notify;${title};${body}\x07`]);
    assert.deepEqual(await alert({ TERM: 'xterm', LC_TERMINAL: 'iTerm2' }), [`\x1b]9;${title}: ${body}\x07`]);
    assert.deepEqual(await alert({ TERM: 'tmux-256color' }), [`\x1b]9;${title}: ${body}\x07\x07`]);
    const [kitty] = await alert({ TERM: 'xterm-kitty' });
    assert.equal(kitty.replaceAll(/i=\d+/g, 'i=1'), `\x1b]99;i=1:d=0;${title}\x07\x1b]99;i=1:d=1:p=body;${body}\x07`);
  });

  test('so does a finished or failed turn, and a container with no bus', async (t) => {
    assert.equal((await sequences(t, PROMPTS.done, OVER_SSH, 'idle_prompt')).length, 1);
    assert.equal((await sequences(t, PROMPTS.error, OVER_SSH, 'idle_prompt')).length, 1);
    assert.equal((await sequences(t, PROMPTS.question, { container: 'podman' })).length, 1);
  });

  test('a failure, a form and a turn that ends with nobody there alert at once', async (t) => {
    const [scene, pty] = [new Scene(t), await openPty(t)];
    pty.age();
    for (const event of [PROMPTS.error, payload('elicitation'), PROMPTS.done]) {
      const output = await scene.settle(event, { ...pty.env, ...OVER_SSH });
      assert.deepEqual(Object.keys(output ?? {}), ['terminalSequence'], event.hook_event_name);
    }
  });

  test('the settings silence it', async (t) => {
    for (const env of [hoursFromNow(-1, 1), { CCN_DESKTOP_NOTIFICATIONS: 'off' }, { CCN_NOTIFY_ON_QUESTION: 'off' }]) {
      assert.deepEqual(await sequences(t, PROMPTS.question, { ...OVER_SSH, ...env }), []);
    }
  });
});

test('in WSL the text reaches a stand-in for PowerShell as data, and the API key does not', needsPty(), async (t) => {
  const scene = new Scene(t);
  scene.fakeProgram('powershell.exe', 'printf %s "$*" >"$HOME/arguments"; env -0 >"$HOME/environment"');
  const text = "echo ’; Remove-Item $HOME; '";
  await scene.settle(command(text), { ...scene.editor(), WSL_DISTRO_NAME: 'Debian', ANTHROPIC_API_KEY: 'scratch' });
  const read = (name) => readFileSync(join(scene.home, name), 'utf8');
  const variables = read('environment').split('\0');
  assert.ok(variables.includes(`CCN_TOAST_BODY=${text}`));
  assert.ok(variables.includes('WSLENV=CCN_TOAST_TITLE:CCN_TOAST_BODY'));
  assert.doesNotMatch(read('environment'), /ANTHROPIC/);
  assert.match(read('arguments'), /CreateTextNode\(\[string\]\$env:CCN_TOAST_BODY\)/);
  assert.doesNotMatch(read('arguments'), /Remove-Item/);
});
