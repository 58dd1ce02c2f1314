import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Computer, decisionOf } from '../support/computer.js';
import { pairTerminalPhone, startPairing } from '../support/pairing.js';
import { CCN } from '../support/paths.js';
import { payload } from '../support/payloads.js';
import { needsPty, startAtTerminal } from '../support/pty.js';
import { startNtfy } from '../support/relay.js';
import { needs } from '../support/tools.js';
import { until } from '../support/until.js';
import { asking, decided, idle, question, stored, storedDevice, using } from './scene.js';

const LOOPBACK = ['--host', '127.0.0.1'];
/** The app's address is known, and the proxy is one that ccn refuses, so nothing leaves this machine. */
const NO_WAY_OUT = { CCN_PAGE_URL: 'https://app.invalid', HTTPS_PROXY: 'socks5://127.0.0.1:1' };

test(
  'at a terminal it offers the ways, warns over ssh, and draws a code that scans',
  { ...needsPty(), ...needs('zbarimg') },
  async (t) => {
    const computer = new Computer(t, { env: { TERM: 'xterm', SSH_CONNECTION: '127.0.0.1 1 127.0.0.1 22' } });
    const terminal = startAtTerminal(computer, [CCN, 'pair']);
    await terminal.says(/built-in relay[^]*ntfy app[^]*over ssh[^]*Choose/);
    terminal.write('1\n');
    const link = await terminal.line(/^https:\S+#v=1/);
    const rows = terminal.stdout
      .split('\n')
      .filter((row) => row.includes('48;5;231m'))
      .map((row) => [...row.replace(/[^ █▀▄]/g, '')]);
    const pixels = rows.flatMap((row) =>
      ['█▀', '█▄'].flatMap((dark) =>
        Array(4).fill(row.flatMap((cell) => Array(4).fill(+dark.includes(cell))).join(' ')),
      ),
    );
    const image = join(computer.home, 'code.pbm');
    writeFileSync(image, `P1\n${rows[0].length * 4} ${pixels.length}\n${pixels.join('\n')}\n`);
    assert.equal(
      execFileSync('zbarimg', ['--quiet', '--raw', '--nodbus', image], { encoding: 'utf8', env: computer.env }).trim(),
      link,
    );
    assert.ok(rows[0].length <= 80);
  },
);

test('the built-in relay stops with its last phone, and when pairing is abandoned', async (t) => {
  const computer = new Computer(t);
  const { pairing } = await startPairing(computer, { args: LOOPBACK });
  await pairing.stop();
  await idle(computer);
  await pairTerminalPhone(computer, { args: LOOPBACK, name: 'One' });
  await pairTerminalPhone(computer, { args: LOOPBACK, name: 'One' });
  await computer.ok(['devices', 'remove', 'One 2']);
  assert.ok((await computer.json(['status'])).built_in_relay_running);
  await computer.ok(['devices', 'remove', 'One']);
  assert.ok(!(await computer.json(['status'])).built_in_relay_running);
});

test('a bad relay_url stops pairing, where falling back would use another relay', async (t) => {
  for (const name of ['CCN_RELAY_URL', 'CCN_PAGE_URL']) {
    const { code, stderr } = await new Computer(t).run(['pair'], { env: { [name]: 'http://relay.invalid' } });
    assert.equal(code, 1);
    assert.match(stderr, /https:\/\/ address/);
  }
});

test('a config line that may have named the relay stops pairing, and one about something else does not', async (t) => {
  const pairWith = async (config) => {
    const computer = new Computer(t, { env: NO_WAY_OUT });
    mkdirSync(computer.ccnHome, { recursive: true });
    writeFileSync(join(computer.ccnHome, 'config'), config);
    return computer.run(['pair']);
  };
  const meant = 'relay_url = https://relay.invalid';
  for (const config of [meant.replace(' =', ':'), meant.replace('url', 'uri'), Buffer.from(meant, 'utf16le')]) {
    const { code, stdout, stderr } = await pairWith(config);
    assert.deepEqual([code, stdout], [1, '']);
    assert.match(stderr, /config, line 1: /);
  }
  for (const config of ['quiet_hours = my_url', 'quiet_hour = off'])
    assert.match((await pairWith(config)).stdout, /^Pairing through/);
});

test('with the address of the app known, ntfy.sh is the default relay', async (t) => {
  const { stdout, stderr } = await new Computer(t).run(['pair'], { env: NO_WAY_OUT });
  assert.match(stdout, /through https:\/\/ntfy\.sh/);
  assert.match(stderr, /cannot use the proxy/);
});

/** Pairs buttons, and acts on them as the ntfy app does. */
async function ntfyApp(t, consent) {
  const [relay, computer] = [await startNtfy(t, { token: true, burst: 10_000 }), new Computer(t)];
  const pairing = computer.start(['pair', '--ntfy', '--relay', relay.url], {
    input: consent,
    env: { CCN_RELAY_TOKEN: relay.token },
  });
  const topic = (await pairing.line(/^http\S+\/ccn-/)).split('/').pop();
  let seen = 0;
  const next = async () => {
    const message = await until(
      async () => (await stored(relay, topic)).filter(({ event }) => event === 'message')[seen],
    );
    seen++;
    const press = (label) => {
      const { url, method = 'POST', headers, body } = message.actions.find((action) => action.label === label);
      return until(async () => (await fetch(url, { method, headers, body })).ok); // As a person would, if it fails.
    };
    return { ...message, labels: (message.actions ?? []).map(({ label }) => label), press };
  };
  await (await next()).press('Pair');
  assert.match(await pairing.succeeded(), /in the clear/);
  return { relay, computer, topic, next };
}

test(
  'buttons answer a four-option question and a permission, each once and for its own prompt',
  needs('ntfy'),
  async (t) => {
    const { relay, computer, topic, next } = await ntfyApp(t, 'y\ny\n');
    const asked = computer.hook(asking(question('Which?', ['A', 'B', 'C', 'D'])));
    const first = await next();
    assert.deepEqual(first.labels, ['A', 'B', 'More…']);
    assert.match(first.message, /Which\?[^]*D: About D/);
    await first.press('More…');
    const second = await next();
    assert.deepEqual(second.labels, ['C', 'D']);
    await second.press('D');
    assert.deepEqual(decided({ output: await decisionOf(asked) }).updatedInput.answers, { 'Which?': 'D' });
    await until(async () => (await stored(relay, topic)).some(({ event }) => event === 'message_delete'));

    const command = computer.hook(payload('permission_request.bash'));
    const third = await next();
    await first.press('A');
    await third.press('Deny');
    await third.press('Allow');
    assert.equal(decided({ output: await decisionOf(command) }).behavior, 'deny');
  },
);

test(
  'what buttons cannot express, or have no consent for, goes to the terminal with an alert',
  needs('ntfy'),
  async (t) => {
    const cases = [
      ['y\nn\n', [payload('permission_request.bash')]],
      [
        'y\ny\n',
        [
          payload('permission_request.question_multiselect'),
          payload('permission_request.edit'),
          using('Bash', { command: 'x'.repeat(5000) }),
        ],
      ],
    ];
    for (const [consent, events] of cases) {
      const { computer, next } = await ntfyApp(t, consent);
      for (const event of events) {
        assert.equal(await decisionOf(computer.hook(event)), null);
        const { labels, message } = await next();
        assert.deepEqual(labels, []);
        assert.match(message, /terminal/);
      }
      assert.equal(storedDevice(computer).buttons.may_approve, consent === 'y\ny\n');
    }
  },
);

test('without consent, --ntfy sends and stores nothing', async (t) => {
  const computer = new Computer(t);
  const { code, stderr } = await computer.run(['pair', '--ntfy', '--relay', 'http://127.0.0.1:1']);
  assert.deepEqual([code, await computer.json(['devices'])], [1, []]);
  assert.match(stderr, /consent/);
});
