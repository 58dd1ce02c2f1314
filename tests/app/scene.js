// What the app's browser tests share.

import { request as forward } from 'node:http';
import { Computer, decisionOf } from '../support/computer.js';
import { serve } from '../support/http.js';
import { startPairing } from '../support/pairing.js';
import { payload } from '../support/payloads.js';
import { Phone, pairPhone } from '../support/phone.js';
import { startRelay } from '../support/relay.js';

export const QUESTION = payload('permission_request.question_single');
export const command = (text, overrides) =>
  payload('permission_request.bash', { tool_input: { command: text }, session_id: text.slice(0, 40), ...overrides });

export const namedComputer = (t, name) => new Computer(t, { env: { CCN_COMPUTER_NAME: name } });

/** A computer and a phone, paired through `ccn relay`. */
export async function paired(t, { phone, computer = namedComputer(t, 'laptop') } = {}) {
  const relay = await startRelay(t);
  return { relay, computer, phone: await pairPhone(computer, { relay, phone }) };
}

/** What a `PermissionRequest` hook decided. */
export const verdictOf = async (hook) => (await decisionOf(hook)).hookSpecificOutput.decision;

/** How many computers the app has stored. */
export const storedComputers = (phone) =>
  phone.page.evaluate(async () => (await import('./model/store.js')).computers.rows.size);

/**
 * The network between a phone and a relay. Set `refuse(request)` to return a `[status, body]`, and `rewrite(line)` to
 * return the stream lines to deliver in place of one. `cut()` makes the open streams go dead without closing.
 */
export async function startNetwork(t, relay) {
  const streams = new Set();
  const network = { requests: [], streams, cut: () => streams.clear() };
  network.url = await serve(t, (request, response) => {
    const { method, url, headers } = request;
    const reading = url.includes('poll=1') ? 'poll' : url.includes('/json?') ? 'stream' : 'file';
    const kind = method === 'POST' ? 'publish' : reading;
    const record = { kind, url, at: Date.now() };
    network.requests.push(record);
    const refusal = network.refuse?.(record);
    if (refusal) return response.writeHead(refusal[0]).end(refusal[1]);
    const upstream = forward(relay.url + url, { method, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers);
      if (kind !== 'stream') return reply.pipe(response);
      streams.add(response);
      let unfinished = '';
      reply.setEncoding('utf8').on('data', (text) => {
        const lines = (unfinished + text).split('\n');
        unfinished = lines.pop();
        for (const line of lines.flatMap((each) => network.rewrite?.(each) ?? each)) {
          if (streams.has(response)) response.write(`${line}\n`);
        }
      }).on('close', () => response.destroy()).on('error', () => {});
    });
    request.pipe(upstream).on('error', () => response.destroy());
    response.on('close', () => {
      streams.delete(response);
      upstream.destroy();
    });
  });
  network.count = (kind) => network.requests.filter((request) => request.kind === kind).length;
  return network;
}

/** As `paired`, but the phone reaches the relay through a `network` that the test controls. */
export async function pairedThroughNetwork(t, phone) {
  const [relay, computer] = [await startRelay(t), namedComputer(t, 'laptop')];
  const network = await startNetwork(t, relay);
  phone ??= await Phone.open(t);
  const pair = async (each) => {
    const { link, pairing } = await startPairing(each, { relay });
    await phone.pair(link.replace(relay.url, network.url));
    await pairing.succeeded();
  };
  await pair(computer);
  await phone.shows('Connected');
  return { relay, computer, phone, network, pair };
}
