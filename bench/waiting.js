// A hook that waits: what it costs, and how soon a key ends it.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { openPty } from '../tests/support/pty.js';
import { Tmux } from '../tests/system/tmux.js';
import { budget, interleave, median, mib, ms, scaled } from './report.js';
import { PERMISSION, Scene } from './scene.js';

const TICK_MS = 10;

/** `RssAnon` leaves out the pages of the executable, which all running copies share. */
export function residentKib(pid, field = 'VmRSS') {
  return parseInt(readFileSync(`/proc/${pid}/status`, 'utf8').split(`${field}:`)[1]);
}

/** Processor time of its threads, and of the children that it has waited for. */
function busyMs(pid) {
  const ofThread = (id) => parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8')) / 1e6;
  const [childUser, childSystem] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(15).map(Number);
  const threads = readdirSync(`/proc/${pid}/task`).map(ofThread);
  return threads.reduce((sum, time) => sum + time, (childUser + childSystem) * TICK_MS);
}

export async function keyPress(t, timer) {
  const [scene, pty] = [await Scene.start(t, timer, { tls: true }), await openPty(t)];
  async function press(relayHangs) {
    pty.age();
    const [coming, running] = [scene.nextCard(), timer.hook(scene.computer, PERMISSION, pty.env)];
    const { prompt } = await coming;
    if (relayHangs) scene.relay.process.kill('SIGSTOP');
    // So that the key falls anywhere between two of the hook's looks at the terminal.
    await sleep(20 + Math.random() * 100);
    const pressedAt = performance.now();
    const [{ end }] = await Promise.all([running, pty.type()]);
    scene.relay.process.kill('SIGCONT');
    await scene.settle(prompt);
    assert.equal(prompt.closed?.outcome, 'keyboard');
    return end - pressedAt;
  }
  const samples = await interleave(60, { '': () => press(false), ', relay frozen': () => press(true) });
  return Object.entries(samples).map(([variant, times]) => {
    const [usual, worst] = [median(times), Math.max(...times)];
    const [figure, limit] = [`${ms(usual)}, at worst ${ms(worst)}`, '30 ms, at worst 100 ms'];
    return budget(`Key press to hook exit${variant}`, figure, limit, usual <= 30 && worst <= 100);
  });
}

/** Each gives the environment of a hook whose person is away. */
const PLACES = {
  async hold(t) {
    const pty = await openPty(t);
    pty.age();
    return pty.env;
  },
  async standby(t, computer) {
    const env = await PLACES.hold(t);
    const dialog = { status: 'waiting', waitingFor: 'permission prompt', statusUpdatedAt: Date.now() };
    computer.writeStatus(env.CLAUDE_PID, dialog);
    return env;
  },
  async 'hold in tmux'(t, computer) {
    const tmux = await Tmux.start(computer);
    await tmux.attach();
    await tmux.clientsIdleFor(12);
    tmux.pane.age();
    return { ...tmux.env, CCN_PRESENCE_THRESHOLD_SECONDS: '10' };
  },
};

export async function atRest(t, timer) {
  const hooks = await Promise.all(Object.entries(PLACES).map(async ([name, enter]) => {
    const scene = await Scene.start(t, timer, { tls: true });
    const hook = scene.computer.hook(PERMISSION, await enter(t, scene.computer));
    assert.ok(await scene.nextCard(), `no card from ${name}`);
    return { name, hook };
  }));
  await sleep(3000);
  const [before, span] = [hooks.map(({ hook }) => busyMs(hook.pid)), scaled(30) * 1000];
  await sleep(span);
  return hooks.map(({ name, hook }, index) => {
    const [kib, percent] = [residentKib(hook.pid), ((busyMs(hook.pid) - before[index]) / span) * 100];
    const limit = name.includes('tmux') ? 0.5 : 0.1;
    const figure = `${mib(kib)} (${mib(residentKib(hook.pid, 'RssAnon'))} its own), ${percent.toFixed(3)}% of a core`;
    return budget(`A waiting hook: ${name}`, figure, `2 MiB, ${limit}%`, kib <= 2048 && percent <= limit);
  });
}
