// A paired computer, with a phone that notes when each message reaches it.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { NodePhone } from '../tests/support/node-phone.js';
import { keepAlive, openStream, publish } from '../tests/relay/client.js';
import { Computer } from '../tests/support/computer.js';
import { payload } from '../tests/support/payloads.js';
import { startRelay } from '../tests/support/relay.js';
import { which } from '../tests/support/tools.js';
import { startDelay } from './delay.js';

// The phone accepts the certificate of a relay on loopback, as its user would.
process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';

const LOST_AFTER_MS = 5000;
const CURL_TOPIC = 'curl';
/** About the size of a permission's card. */
const CURL_BODY = 'x'.repeat(700);

export const PERMISSION = JSON.stringify(payload('permission_request.bash'));

const orLost = (promise) => Promise.race([promise, sleep(LOST_AFTER_MS, undefined, { ref: false })]);

export class Scene {
  /** With `far`, the computer reaches the relay through `scene.route`, which can add a delay. */
  static async start(t, timer, { tls = false, far = false } = {}) {
    const scene = Object.assign(new Scene(), { timer, computer: new Computer(t), relay: await startRelay(t, { tls }) });
    scene.route = far ? await startDelay(t, scene.relay) : scene.relay;
    scene.phone = await NodePhone.pair(scene.computer, { relay: scene.route, ownRelay: scene.relay });
    scene.agent = keepAlive(t, scene.relay);

    const { response, lines } = await openStream(t, scene.relay, `/${scene.phone.peer.topics.down},${CURL_TOPIC}/json`);
    response.prependListener('data', () => (scene.heardAt = performance.now()));
    lines.on('line', (line) => {
      const event = JSON.parse(line);
      if (event.topic === CURL_TOPIC) scene.phone.emit('curl');
      else scene.phone.receive(event);
    });
    return scene;
  }

  /** The next card, and when its last part arrived. Nothing if none comes. */
  async nextCard() {
    const [prompt] = (await orLost(once(this.phone, 'card'))) ?? [];
    return prompt && { prompt, arrivedAt: this.heardAt };
  }

  /** Lets the last message arrive and its sender exit, so that they do not run beside the next measurement. */
  async settle(prompt) {
    const deadline = performance.now() + LOST_AFTER_MS;
    while (prompt && !prompt.closed && performance.now() < deadline) await sleep(2);
    await sleep(5);
  }

  /** Runs a hook and answers it after `thinkMs`. Gives milliseconds, or Infinity for what was lost. */
  async prompt({ input = PERMISSION, choice = { action: 'allow' }, thinkMs = 10 } = {}) {
    const [coming, running] = [this.nextCard(), this.timer.hook(this.computer, input)];
    const card = await coming;
    if (!card) return running.then(() => ({ toCard: Infinity, toExit: Infinity }));
    const body = await this.phone.sealAnswer(card.prompt, choice);
    await sleep(thinkMs);
    const sentAt = performance.now();
    await publish(this.relay, this.phone.peer.topics.up, body, { agent: this.agent });
    const { start, end, stdout } = await running;
    await this.settle(card.prompt);
    return { toCard: card.arrivedAt - start, toExit: stdout || choice.action === 'terminal' ? end - sentAt : Infinity };
  }

  /** The baseline: from the start of `curl` until its message arrives. */
  async curl() {
    const coming = orLost(once(this.phone, 'curl').then(() => this.heardAt));
    const words = [which('curl'), '-sk', '-d', CURL_BODY, `${this.route.url}/${CURL_TOPIC}`];
    const { start } = await this.timer.run(this.computer, words);
    return ((await coming) ?? Infinity) - start;
  }
}
