import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { payload } from '../support/payloads.js';
import { needsPty, openPty } from '../support/pty.js';
import { needs } from '../support/tools.js';
import { freeze } from './desktop.js';
import { Scene, SHORT_THRESHOLD, THRESHOLD } from './scene.js';
import { Tmux } from './tmux.js';

const DETACH = '\x02d';

async function inTmux(t) {
  const scene = await Scene.paired(t, { env: SHORT_THRESHOLD });
  return { scene, tmux: await Tmux.start(scene) };
}

async function leave(tmux) {
  await tmux.clientsIdleFor(THRESHOLD);
  tmux.pane.age();
}

describe('presence in a real tmux', { ...needsPty(), ...needs('tmux'), concurrency: 4 }, () => {
  test('attached: typing is present, leaving is away, and a key ends the hold', async (t) => {
    const { scene, tmux } = await inTmux(t);
    const client = await tmux.attach();
    client.write('typed');
    await tmux.pane.shows('typed');
    await scene.isPresent(tmux.env);
    await leave(tmux);
    const hook = await scene.waiting(tmux.env);
    client.write('x');
    await scene.ends(hook, 'keyboard');
  });

  test('keys in another pane end a hold, and are present', async (t) => {
    const { scene, tmux } = await inTmux(t);
    const client = await tmux.attach();
    const other = await tmux.selectOtherPane();
    await leave(tmux);
    const hook = await scene.waiting(tmux.env);
    client.write('elsewhere');
    await other.shows('elsewhere');
    await scene.ends(hook, 'keyboard');
    await scene.isPresent(tmux.env);
  });

  test('two clients, one in use: present', async (t) => {
    const { scene, tmux } = await inTmux(t);
    const [, inUse] = [await tmux.attach(), await tmux.attach()];
    const other = await tmux.selectOtherPane();
    await leave(tmux);
    await scene.isAway(tmux.env);
    inUse.write('typed');
    await other.shows('typed');
    await scene.isPresent(tmux.env);
  });

  test('being detached by someone else does not end a hold, though the pane is told of it', async (t) => {
    const { scene, tmux } = await inTmux(t);
    await tmux.attach();
    await leave(tmux);
    const hook = await scene.waiting(tmux.env);
    await tmux.run('detach-client', '-s', 'claude');
    await tmux.pane.shows('^[[O');
    await scene.phoneAnswers(hook);
  });

  test("a script's keys do not count because of an idle client of another session", async (t) => {
    const { scene, tmux } = await inTmux(t);
    await tmux.openSession('other');
    await tmux.attach('other');
    await leave(tmux);
    await tmux.sendKeys('scripted');
    await scene.isAway(tmux.env);
  });

  test('detached: away, whatever a script types before or during the hold', async (t) => {
    const { scene, tmux } = await inTmux(t);
    await tmux.sendKeys('before');
    await scene.isAway(tmux.env);
    tmux.pane.age();
    const hook = await scene.waiting(tmux.env);
    await tmux.sendKeys('during');
    await scene.phoneAnswers(hook);
  });

  test('away from the moment of detaching, and attaching ends the hold', async (t) => {
    const { scene, tmux } = await inTmux(t);
    const client = await tmux.attach();
    client.write('typed');
    await tmux.pane.shows('typed');
    client.write(DETACH);
    await client.exited();
    const hook = await scene.waiting(tmux.env);
    await tmux.attach();
    await scene.ends(hook, 'keyboard');
  });

  test('a phone is not told "Denied" when keys sent to a detached pane may have allowed the command', async (t) => {
    const { scene, tmux } = await inTmux(t);
    const hook = await scene.waiting(tmux.env, payload('permission_request.bash'));
    await tmux.sendKeys('yes');
    await scene.phone.run(['answer', 'deny']);
    await hook.succeeded();
    assert.equal(await scene.lastReason(), 'answered_unsure');
  });

  test('with tmux frozen or missing, the pane alone decides', async (t) => {
    const { scene, tmux } = await inTmux(t);
    await tmux.sendKeys('typed');
    freeze(t, tmux.pid);
    await scene.isPresent(tmux.env);
    await scene.isPresent({ ...tmux.env, PATH: scene.bin });
    tmux.pane.age();
    await scene.isAway(tmux.env);
  });

  test('a terminal that only inherited TMUX counts, with no client attached', async (t) => {
    const { scene, tmux } = await inTmux(t);
    const pty = await openPty(t);
    await scene.isPresent({ ...tmux.env, ...pty.env });
  });
});
