import { randomBytes, randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onCleanup } from '../support/cleanup.js';
import { until } from '../support/until.js';
import { startBus } from './bus.js';

/** Stops a process until the test ends, or until the returned function is called. */
export function freeze(t, pid) {
  const thaw = () => process.kill(pid, 'SIGCONT');
  process.kill(pid, 'SIGSTOP');
  onCleanup(t, thaw);
  return thaw;
}

/** A real X server that wants a cookie: `{env, pid, xdotool(...args), idleFor(seconds)}`. It starts out just used. */
export async function startX(computer) {
  // The socket's folder is shared even between namespaces, so the number is one that nobody else will have.
  const env = { DISPLAY: `:${randomInt(1000, 50_000)}`, XAUTHORITY: join(computer.home, '.Xauthority') };
  const run = (program, ...args) => computer.spawn(program, args, { env, input: '' }).succeeded();
  await run('xauth', 'add', env.DISPLAY, '.', randomBytes(16).toString('hex'));
  const options = ['-auth', env.XAUTHORITY, '-noreset', '-nolisten', 'tcp', '-screen', '0', '640x480x24'];
  const server = computer.spawn('sh', ['-c', 'exec Xvfb "$@" -displayfd 3 3>&1', 'sh', env.DISPLAY, ...options]);
  await server.line(/^\d+$/);
  let lastInput = Date.now();
  return {
    env,
    pid: server.pid,
    async xdotool(...args) {
      await run('xdotool', ...args);
      lastInput = Date.now();
    },
    /** The server's idle time cannot be set, so this takes real time. */
    idleFor: (seconds) => until(() => Date.now() - lastInput > seconds * 1000, 'the X server to be idle'),
  };
}

/** A real notification daemon on a private bus: `{env, pid, bus, shown(), next()}`. */
export async function startDunst(computer, { markup = 'full' } = {}) {
  const [x, bus] = await Promise.all([startX(computer), startBus(computer)]);
  const config = join(computer.home, 'dunstrc');
  writeFileSync(config, `[global]\nmarkup = ${markup}\nformat = "%b"\nstack_duplicates = no\nhistory_length = 0\n`);
  const env = { ...x.env, ...bus.env };
  const daemon = computer.spawn('dunst', ['-config', config], { env });
  const call = (member) => {
    const target = ['--dest=org.freedesktop.Notifications', '/org/freedesktop/Notifications'];
    return computer.spawn('dbus-send', ['--print-reply', ...target, `org.dunstproject.cmd0.${member}`], { env });
  };
  await until(async () => (await call('Ping').exited()).code === 0, () => `an answer from ${daemon}`);

  /** Each alert so far, oldest first. `text` is its body as drawn, once dunst's markup is taken out. */
  async function shown() {
    await call('NotificationCloseAll').succeeded();
    const history = await call('NotificationListHistory').succeeded();
    const values = (key) => history.matchAll(new RegExp(`string "${key}"\\s+variant +string "(.*?)"\\n +\\)\\n`, 'gs'));
    const [titles, messages] = ['summary', 'message'].map((key) => [...values(key)].map(([, value]) => value));
    return titles.map((title, index) => ({ title, text: asDrawn(messages[index]) })).reverse();
  }

  let taken = 0;
  /** Waits for the first alert that this has not yet returned. */
  async function next() {
    const index = taken++;
    return until(async () => (await shown())[index], 'a desktop alert');
  }
  return { env: bus.env, pid: daemon.pid, bus, shown, next };
}

const ENTITIES = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

function asDrawn(markup) {
  return markup.replaceAll(/<[^>]*>/g, '').replaceAll(/&(\w+);/g, (entity, name) => ENTITIES[name] ?? entity);
}
