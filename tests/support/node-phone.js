// A phone with no browser: the app's own protocol modules, fast enough for a thousand prompts.
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { base64, hash, random, sign } from '../../src/app/protocol/crypto.js';
import { opener, parse, seal } from '../../src/app/protocol/envelope.js';
import { pair, readLink } from '../../src/app/protocol/pairing.js';
import { follow, sendSigned } from '../../src/app/protocol/relay.js';
import { onCleanup } from './cleanup.js';
import { startPairing } from './pairing.js';
import { until } from './until.js';

// The app leaves timers of up to ten minutes behind. They cost a page nothing, but would keep Node from exiting.
const { setTimeout } = globalThis;
globalThis.setTimeout = (...args) => setTimeout(...args).unref();

const RESEND_MS = 3000;
const REOPEN_MS = 500;

/** Emits `card` once for each prompt or notice. */
export class NodePhone extends EventEmitter {
  /** By id: `{id, card, hash, nonce, sound, closed}`. */
  prompts = new Map();
  isListening = false;
  #stopped = new AbortController();
  #open;

  /** Pairs through `ccn pair`. The phone uses `ownRelay` where it takes another way than the computer. */
  static async pair(computer, { ownRelay, ...options }) {
    const { link, pairing } = await startPairing(computer, options);
    const phone = await NodePhone.accept(computer.t, link, { relay: ownRelay ?? options.relay });
    await pairing.succeeded();
    return phone;
  }

  static async accept(t, link, { relay, signal = new AbortController().signal, name = 'Node phone' } = {}) {
    const [app, fragment] = link.split('#');
    const invitation = readLink(new URLSearchParams(fragment), app);
    if (relay) invitation.relay = { url: relay.url, token: relay.token };
    const guide = { phoneName: name, signal, onCommitted() {}, subscription: async () => undefined };
    return new NodePhone(t, await pair(invitation, guide));
  }

  constructor(t, peer) {
    super();
    this.peer = peer;
    this.#open = opener(peer.keys.down, 'down');
    onCleanup(t, () => this.#stopped.abort());
  }

  /** Keeps a stream open. After trouble it starts afresh, as the app does when someone looks at it again. */
  listen() {
    const stream = new AbortController();
    const stop = () => stream.abort();
    const onTrouble = async () => {
      stop();
      this.#stopped.signal.removeEventListener('abort', stop);
      await sleep(REOPEN_MS);
      if (!this.#stopped.signal.aborted) this.listen();
    };
    this.#stopped.signal.addEventListener('abort', stop);
    const follower = { topics: [this.peer.topics.down], since: () => 'all', onEvent: (event) => this.receive(event) };
    follow(this.peer.relay, { ...follower, onTrouble }, stream.signal);
    return this;
  }

  async receive(event) {
    this.isListening ||= event.event === 'open';
    const payload = await this.#open(event.message);
    if (!payload) return;
    const [head, card] = Buffer.from(payload).toString().split('\n');
    const message = parse(head);
    if (!['card', 'closed'].includes(message.type)) return;
    const prompt = this.prompts.get(message.id) ?? { id: message.id, nonce: base64(random(16)) };
    this.prompts.set(prompt.id, prompt);
    if (message.type === 'closed') {
      prompt.closed ??= message;
    } else if (!prompt.card) {
      Object.assign(prompt, { hash: base64(await hash(Buffer.from(card))), card: parse(card), sound: message.sound });
      this.emit('card', prompt);
    }
  }

  /** The prompt whose card holds `text`, if it has come. */
  find(text) {
    return [...this.prompts.values()].find(({ card }) => card && JSON.stringify(card).includes(text));
  }

  card(text, timeout) {
    return until(() => this.find(text), `a card with "${text}"`, timeout);
  }

  /** Sends an answer until the computer says what became of it, as the app and an impatient user would. */
  async answer(prompt, choice) {
    while (!prompt.closed && !this.#stopped.signal.aborted) {
      await this.answerOnce(prompt, choice).catch(() => {});
      await sleep(RESEND_MS, undefined, { ref: false });
    }
  }

  answerOnce(prompt, choice) {
    return sendSigned(this.peer, 'up', answerMessage(prompt, choice));
  }

  /** The body to publish on the up topic. */
  async sealAnswer(prompt, choice) {
    return (await seal(this.peer.keys.up, 'up', await sign(this.peer.signingKey, answerMessage(prompt, choice))))[0];
  }
}

function answerMessage({ id, hash: card, nonce }, choice) {
  return { type: 'answer', id, card, nonce, text: '', answers: [], ...choice };
}
