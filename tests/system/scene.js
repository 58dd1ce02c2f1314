import assert from 'node:assert/strict';
import { Computer, decisionOf } from '../support/computer.js';
import { pairTerminalPhone } from '../support/pairing.js';
import { payload } from '../support/payloads.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/until.js';

/** A prompt that blocks the terminal, so that any wait for it is a hold. */
export const QUESTION = payload('pre_tool_use.question_single');
/** The lowest threshold allowed, for sources that cannot be made to look idle. */
export const THRESHOLD = 10;
export const SHORT_THRESHOLD = { CCN_PRESENCE_THRESHOLD_SECONDS: String(THRESHOLD) };
export const OVER_SSH = { SSH_CONNECTION: '127.0.0.1 50000 127.0.0.1 22' };

/** A computer, perhaps with a phone, and the things that these tests expect of its hooks. */
export class Scene extends Computer {
  static async paired(t, options) {
    const scene = new Scene(t, options);
    scene.relay = await startRelay(t);
    scene.phone = await pairTerminalPhone(scene, { relay: scene.relay });
    return scene;
  }

  /** What a hook gets from a client that has no terminal, as in an editor. */
  editor() {
    return { CLAUDE_PID: String(this.spawn('cat').pid), CLAUDE_CODE_ENTRYPOINT: 'claude-vscode' };
  }

  /** Starts a hook, and returns it once it is waiting. */
  async waiting(env, event = QUESTION) {
    const hook = this.hook(event, env);
    await until(async () => (await this.json(['status'])).waiting.length > 0 || !hook.running, 'the hook to wait');
    if (!hook.running) assert.fail(`the hook did not wait: ${await this.lastReason()}`);
    return hook;
  }

  async lastReason() {
    return (await this.json(['log'])).findLast((entry) => entry.kind !== 'error')?.reason;
  }

  /** The hook ends with no decision, and the log gives this reason. */
  async ends(hook, reason, timeout) {
    assert.equal(await decisionOf(hook, timeout), null);
    assert.equal(await this.lastReason(), reason);
  }

  isPresent(env) {
    return this.ends(this.hook(QUESTION, env), 'present');
  }

  /** The hook holds on until the phone has answered. */
  async phoneAnswers(hook) {
    await this.phone.ok(['answer', 'Vue']);
    assert.deepEqual(Object.values((await decisionOf(hook)).hookSpecificOutput.updatedInput.answers), ['Vue']);
  }

  async isAway(env) {
    await this.phoneAnswers(await this.waiting(env));
  }

  /** The processes to which hooks have handed their alerts. */
  errands() {
    return this.processes().filter(({ command }) => command === `${this.binary} errand`);
  }

  /** Runs a hook that does not wait, and all that it starts, to the end. Returns its output. */
  async settle(event, env) {
    const output = await decisionOf(this.hook(event, env));
    await until(() => this.errands().length === 0, 'the errands to end');
    return output;
  }
}
