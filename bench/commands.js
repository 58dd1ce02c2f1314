// Every command, on a computer with the usual amount of everything and on one with ten times that.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NodePhone } from '../tests/support/node-phone.js';
import { range } from '../tests/relay/client.js';
import { Computer } from '../tests/support/computer.js';
import { startRelay } from '../tests/support/relay.js';
import { interleave, median, ms, table } from './report.js';
import { PERMISSION } from './scene.js';

/** The command to time, and one that undoes it so that the next run has the same work. */
const COMMANDS = [
  ['--version'],
  ['help'],
  ['completions bash'],
  ['config path'],
  ['config show'],
  ['config get presence'],
  ['config set standby_seconds 90', 'config unset standby_seconds'],
  ['config unset standby_seconds', 'config set standby_seconds 90'],
  ['uninstall', 'setup'],
  ['setup', 'uninstall'],
  ['setup --print'],
  ['status'],
  ['devices'],
  ['log'],
  ['doctor'],
  ['page site'],
  ['ask Which? A B'],
  ['test'],
];

async function furnish(t, relay, times) {
  const computer = new Computer(t);
  const phones = [];
  while (phones.length < times) phones.push(await NodePhone.pair(computer, { relay }));
  const [phone] = phones;
  phone.listen().on('card', (prompt) => {
    const answers = prompt.card.questions.map(() => ({ picks: [0], text: '' }));
    phone.answerOnce(prompt, { action: 'answer', answers });
  });

  const othersHook = (number) => ({ matcher: `Tool${number}`, hooks: [{ type: 'command', command: 'lint --fix' }] });
  const rules = range(20 * times).map((number) => `Bash(task-${number} *)`);
  const settings = { permissions: { allow: rules }, hooks: { PostToolUse: range(2 * times).map(othersHook) } };
  writeFileSync(computer.settingsPath, JSON.stringify(settings, null, 2));
  appendFileSync(join(computer.ccnHome, 'config'), '# A line of explanation.\n'.repeat(20 * times));
  await computer.ok(['setup']);
  for (let entry = 0; entry < 20 * times; entry++) {
    await computer.hook(PERMISSION, { CCN_PRESENCE: 'present', CCN_DESKTOP_NOTIFICATIONS: 'off' }).succeeded();
  }
  return computer;
}

/** The first chunk of output that matches, without the polling of the tests' helpers. */
const output = (process, pattern) => new Promise((resolve) => {
  process.child.stdout.on('data', () => pattern.test(process.stdout) && resolve(pattern.exec(process.stdout)[0]));
});

/** These wait for another process, so Node starts them, and its own cost of doing so is in the figures. */
async function conversations(t, timer, relay) {
  const [computer, phone] = [new Computer(t), new Computer(t)];
  const untilPrinted = async (args, pattern) => {
    const [start, process] = [performance.now(), computer.start(args)];
    return { process, text: await output(process, pattern), took: performance.now() - start };
  };
  const { round } = await interleave(10, {
    async round() {
      const server = await untilPrinted(['relay', '--listen', '127.0.0.1:0'], /^https\S+$/m);
      await server.process.stop();
      const link = await untilPrinted(['pair', '--relay', relay.url], /^http\S+#v=1\S+(?=\n)/m);
      const paired = await timer.run(phone, [phone.binary, 'answer', '--pair', link.text, '--name', 'bench']);
      await link.process.succeeded();
      const hook = computer.hook(PERMISSION);
      const answered = await timer.run(phone, [phone.binary, 'answer', 'allow']);
      await hook.succeeded();
      const removed = await timer.run(computer, [computer.binary, 'devices', 'remove', 'bench']);
      await phone.ok(['uninstall', '--purge']);
      return [server, link, paired, answered, removed].map(({ took }) => took);
    },
  });
  const names = ['relay`, to its address', 'pair`, to the link', 'answer --pair`', 'answer allow`', 'devices remove`'];
  return names.map((name, index) => [`\`ccn ${name}`, ms(median(round.map((times) => times[index]))), '']);
}

export async function everyCommand(t, timer) {
  const relay = await startRelay(t);
  const [usual, tenfold] = [await furnish(t, relay, 1), await furnish(t, relay, 10)];
  const rows = [];
  for (const [command, undo] of COMMANDS) {
    // With no Claude Code and no desktop here, doctor rightly finds faults.
    const codes = command === 'doctor' ? [0, 1] : [0];
    const on = (computer) => async () => {
      if (undo) await timer.run(computer, [computer.binary, ...undo.split(' ')]);
      return (await timer.run(computer, [computer.binary, ...command.split(' ')], { codes })).took;
    };
    const samples = await interleave(20, { usual: on(usual), tenfold: on(tenfold) });
    rows.push([`\`ccn ${command}\``, ms(median(samples.usual)), ms(median(samples.tenfold))]);
  }
  return table(['Command', 'Usual', 'Ten times'], [...rows, ...(await conversations(t, timer, relay))]);
}
