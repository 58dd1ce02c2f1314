import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { payload } from '../support/payloads.js';
import { needsPty, openPty } from '../support/pty.js';
import { needs } from '../support/tools.js';
import { until } from '../support/until.js';
import { startDunst } from './desktop.js';
import { QUESTION, Scene } from './scene.js';

const inSession = (name, overrides) => payload(name, { session_id: QUESTION.session_id, ...overrides });
const about = (name, command) => inSession(name, { tool_input: { command } });
const STILL_OPEN = inSession('notification.permission_prompt');

describe('one prompt makes one alert', { ...needsPty(), ...needs('dunst', 'dbus-send', 'Xvfb', 'xauth') }, () => {
  async function leftDesk(scene) {
    const [dunst, pty] = [await startDunst(scene), await openPty(scene.t)];
    pty.age();
    const texts = async () => (await dunst.shown()).map(({ text }) => text);
    return { scene, pty, texts, env: { ...pty.env, ...dunst.env } };
  }

  test('whichever events report it', async (t) => {
    const { scene, texts, env } = await leftDesk(new Scene(t));
    const dialog = inSession('permission_request.question_single', { tool_input: QUESTION.tool_input });
    const idle = inSession('notification.idle_prompt');
    const counts = [];
    for (const event of [QUESTION, dialog, STILL_OPEN, inSession('stop'), idle, idle, idle]) {
      await scene.settle(event, env);
      counts.push((await texts()).length);
    }
    assert.deepEqual(counts, [1, 1, 1, 2, 2, 2, 2]);
  });

  test('when two entries in the settings both run ccn', async (t) => {
    const { scene, texts, env } = await leftDesk(new Scene(t));
    const event = about('permission_request.bash', 'make');
    await Promise.all([scene.settle(event, env), scene.settle(event, env)]);
    assert.deepEqual(await texts(), ['make']);
  });

  test('when the dialog that was queued with it is answered first', async (t) => {
    const { scene, pty, texts, env } = await leftDesk(await Scene.paired(t));
    scene.writeStatus(pty.pid, { status: 'waiting', statusUpdatedAt: Date.now() });
    await scene.waiting(env, about('permission_request.bash', 'first'));
    await until(async () => (await texts()).length === 1, 'the first alert');
    const second = scene.hook(about('permission_request.bash', 'second'), env);
    await until(async () => (await texts()).length === 2, 'the second alert');
    await scene.settle(about('post_tool_use.bash', 'second'), env);
    await scene.ends(second, 'terminal');

    await scene.settle(STILL_OPEN, env);
    assert.deepEqual(await texts(), ['first', 'second']);
    assert.equal(await scene.lastReason(), 'terminal');
  });
});
