import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { payload } from '../support/payloads.js';
import { needsPty, openPty } from '../support/pty.js';
import { needs } from '../support/tools.js';
import { until } from '../support/until.js';
import { standIn, startBus } from './bus.js';
import { freeze } from './desktop.js';
import { Scene } from './scene.js';

const WHY = 'Claude Code is waiting for an answer from your phone';
const GNOME = 'org.gnome.SessionManager';
const REQUESTS = {
  [GNOME]: { path: '/org/gnome/SessionManager', args: ['ccn', 0, WHY, 4] },
  'org.freedesktop.PowerManagement': { path: '/org/freedesktop/PowerManagement/Inhibit', args: ['ccn', WHY] },
  'org.freedesktop.login1': { path: '/org/freedesktop/login1', args: ['sleep', 'ccn', WHY, 'block'] },
};

/** One bus serves as the session's and the system's. Each service keeps a request while its sender is connected. */
async function withPowerManager(t, name) {
  const scene = await Scene.paired(t, { env: { CCN_DESKTOP_NOTIFICATIONS: 'off' } });
  const [bus, pty] = [await startBus(scene), await openPty(t)];
  const manager = await standIn(t, bus, name, () => [['u', 1]]);
  pty.age();
  return { scene, bus, pty, manager, env: { ...pty.env, ...bus.env, DBUS_SYSTEM_BUS_ADDRESS: bus.address } };
}

const request = (manager) => until(() => manager.calls[0], 'a request to stay awake');
const release = (manager, sender) => until(async () => !(await manager.isConnected(sender)), 'the request to end');

describe('keep_awake', { ...needsPty(), ...needs('dbus-daemon') }, () => {
  for (const [name, expected] of Object.entries(REQUESTS)) {
    test(`${name} is asked while the card is out, and no longer`, async (t) => {
      const { scene, manager, env } = await withPowerManager(t, name);
      const hook = await scene.waiting(env);
      const { member, path, args, sender } = await request(manager);
      assert.deepEqual({ member, path, args }, { member: 'Inhibit', ...expected });
      assert.ok(await manager.isConnected(sender));
      await scene.phoneAnswers(hook);
      await release(manager, sender);
    });
  }

  test('a killed hook leaves no request behind', async (t) => {
    const { scene, manager, env } = await withPowerManager(t, GNOME);
    const hook = await scene.waiting(env);
    const { sender } = await request(manager);
    hook.kill('SIGKILL');
    await release(manager, sender);
  });

  test('nothing is asked when it is off, or while no card is out', async (t) => {
    const { scene, pty, manager, env } = await withPowerManager(t, GNOME);
    await scene.isAway({ ...env, CCN_KEEP_AWAKE: 'off' });

    await pty.type();
    const event = payload('permission_request.bash');
    scene.writeStatus(pty.pid, { status: 'waiting', statusUpdatedAt: Date.now() });
    const standby = await scene.waiting({ ...env, CCN_PRESENCE_THRESHOLD_SECONDS: '600' }, event);
    scene.writeStatus(pty.pid, { status: 'busy', statusUpdatedAt: Date.now() });
    await scene.ends(standby, 'terminal');
    assert.deepEqual(manager.calls, []);
  });

  test('a frozen bus does not hold up the answer', async (t) => {
    const { scene, bus, env } = await withPowerManager(t, GNOME);
    freeze(t, bus.process.pid);
    await scene.isAway(env);
  });
});
