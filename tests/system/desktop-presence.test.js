import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { needsPty, openPty } from '../support/pty.js';
import { needs } from '../support/tools.js';
import { until } from '../support/until.js';
import { startBus, startMutter } from './bus.js';
import { freeze, startX } from './desktop.js';
import { OVER_SSH, QUESTION, Scene, SHORT_THRESHOLD, THRESHOLD } from './scene.js';

/** A hold that only a key in the terminal can end, since the desktop does not answer. */
async function terminalStillWorks(scene, env) {
  const pty = await openPty(scene.t);
  pty.age();
  const hook = await scene.waiting({ ...env, ...pty.env });
  await pty.type();
  await scene.ends(hook, 'keyboard');
}

describe('presence on a real X server', { ...needsPty(), ...needs('Xvfb', 'xauth', 'xdotool'), concurrency: 3 }, () => {
  async function onX(t) {
    const scene = await Scene.paired(t, { env: { ...SHORT_THRESHOLD, CCN_DESKTOP_NOTIFICATIONS: 'off' } });
    const x = await startX(scene);
    return { scene, x, env: { ...scene.editor(), ...x.env } };
  }

  test('with no terminal: away when idle, a key ends the hold, and then present', async (t) => {
    const { scene, x, env } = await onX(t);
    await x.idleFor(THRESHOLD);
    await scene.isAway(env);
    const hook = await scene.waiting(env);
    await x.xdotool('key', 'a');
    await scene.ends(hook, 'keyboard');
    await scene.isPresent(env);
  });

  test('the mouse in another window counts while the terminal is idle', async (t) => {
    const { scene, x } = await onX(t);
    const pty = await openPty(t);
    pty.age();
    await x.idleFor(THRESHOLD);
    const hook = await scene.waiting({ ...pty.env, ...x.env });
    await x.xdotool('mousemove', '5', '5');
    await scene.ends(hook, 'keyboard');
    await scene.isPresent({ ...pty.env, ...x.env });
  });

  test('it is not asked over ssh, under Wayland or in WSL, and drops out with no cookie', async (t) => {
    const { scene, x, env } = await onX(t);
    await x.xdotool('key', 'a');
    const elsewhere = [OVER_SSH, { WAYLAND_DISPLAY: 'wayland-0' }, { WSL_DISTRO_NAME: 'Debian' }];
    for (const other of [...elsewhere, { XAUTHORITY: '/dev/null' }]) {
      await scene.ends(scene.hook(QUESTION, { ...env, ...other }), 'presence_unknown');
    }
  });

  test('a frozen server drops out, is named by doctor, and is heard again once it thaws', async (t) => {
    const { scene, x, env } = await onX(t);
    const thaw = freeze(t, x.pid);
    await scene.ends(scene.hook(QUESTION, env), 'presence_unknown');
    await terminalStillWorks(scene, x.env);
    assert.match((await scene.run(['doctor'], { env })).stdout, /X11: it does not respond[^]*DISPLAY/);

    const hook = await scene.waiting({ ...env, CCN_PRESENCE: 'away' });
    thaw();
    await until(() => x.xdotool('key', 'a').then(() => !hook.running), 'a key to end the hold');
    await scene.ends(hook, 'keyboard');
  });
});

describe('presence from a stand-in for Mutter, on a real bus', { ...needsPty(), ...needs('dbus-daemon') }, () => {
  async function onGnome(t) {
    const scene = await Scene.paired(t, { env: { CCN_DESKTOP_NOTIFICATIONS: 'off' } });
    const bus = await startBus(scene);
    const mutter = await startMutter(scene, bus);
    return { scene, bus, mutter, env: { ...scene.editor(), ...mutter.env } };
  }

  test('away when idle, input ends the hold, and then present', async (t) => {
    const { scene, mutter, env } = await onGnome(t);
    await scene.isAway(env);
    mutter.calls.length = 0;
    const hook = await scene.waiting(env);
    await until(() => mutter.calls.some((call) => call.member === 'AddUserActiveWatch'), 'a watch for input');
    mutter.touch();
    await scene.ends(hook, 'keyboard');
    await scene.isPresent(env);
  });

  test('it is not asked on another desktop', async (t) => {
    const { scene, mutter, env } = await onGnome(t);
    await scene.ends(scene.hook(QUESTION, { ...env, XDG_CURRENT_DESKTOP: 'KDE' }), 'presence_unknown');
    assert.deepEqual(mutter.calls, []);
  });

  test('it drops out when it is silent, or the bus is frozen', async (t) => {
    const { scene, bus, mutter, env } = await onGnome(t);
    mutter.silent = true;
    await scene.ends(scene.hook(QUESTION, env), 'presence_unknown');
    await terminalStillWorks(scene, mutter.env);
    freeze(t, bus.process.pid);
    await scene.ends(scene.hook(QUESTION, env), 'presence_unknown');
    await terminalStillWorks(scene, mutter.env);
  });
});
