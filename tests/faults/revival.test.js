import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Computer } from '../support/computer.js';
import { needsThat } from '../support/tools.js';
import { until } from '../support/until.js';
import { range } from '../relay/client.js';
import { NodePhone } from '../support/node-phone.js';
import { answerEveryCard, ask } from './prompts.js';

// The phone accepts the relay's certificate, as its user would.
process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';

const onLinux = needsThat(process.platform === 'linux', "Linux's /proc");

test('fifty hooks that find the built-in relay down start one relay, and all are answered', onLinux, async (t) => {
  const computer = new Computer(t);
  const phone = await NodePhone.pair(computer, { args: ['--local', '--host', '127.0.0.1'] });
  const relays = () => computer.processes().filter(({ command }) => command.endsWith('built-in-relay'));
  const [first] = relays();
  process.kill(first.pid, 'SIGKILL');
  await until(() => relays().length === 0, 'the relay to die');

  answerEveryCard(phone.listen());
  const answered = await Promise.all(range(50).map((number) => ask(computer, number, 120_000)));
  assert.deepEqual(answered, Array(50).fill(true));
  assert.equal(relays().length, 1);
  // A second relay would have failed to take the port, and logged it.
  assert.deepEqual((await computer.json(['log', '--last', '1000'])).filter(({ kind }) => kind === 'error'), []);
});
