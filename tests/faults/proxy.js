// An HTTP proxy in front of a relay that records each request, and breaks the ones that a test tells it to.
import { once } from 'node:events';
import { request as send } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from '../support/http.js';

const PORTAL = '<!doctype html>\n<title>Sign in to this network</title>\n';
const refusal = (code) => JSON.stringify({ code, http: Math.floor(code / 100), error: 'injected' });

/** Each gets the response, and `forward`, which asks the relay and passes on the answer unless told `false`. */
export const REQUEST_FAULTS = {
  429: (response) => response.writeHead(429).end(refusal(42901)),
  500: (response) => response.writeHead(500).end(refusal(50001)),
  'late 500': (response) => sleep(600).then(() => REQUEST_FAULTS[500](response)),
  'captive portal': (response) => response.writeHead(200, { 'content-type': 'text/html' }).end(PORTAL),
  'portal redirect': (response) => response.writeHead(302, { location: '/sign-in' }).end(PORTAL),
  reset: (response) => response.destroy(),
  stall: () => {},
  'lost response': (response, forward) => forward(false).then(() => response.destroy()),
  'repeated request': (_, forward) => forward(false).then(() => forward()),
  'late request': (_, forward) => sleep(400).then(() => forward()),
};

/** Each gets the response, and a line that holds a message. */
export const LINE_FAULTS = {
  'cut in mid-line': (response, line) => cut(response, line.slice(0, line.length / 2)),
  'ended in mid-line': (response, line) => void response.end(line.slice(0, line.length / 2)),
  'stalled, then cut': (response) => sleep(2000).then(() => cut(response, '')),
  'repeated line': (response, line) => void response.write(line + line),
  'overtaken line': (response, line) => void sleep(300).then(() => response.write(line)),
};

const cut = (response, text) => new Promise((resolve) => response.write(text, resolve)).then(() => response.destroy());

/**
 * `proxy.choose(kind)` names the fault for a `publish`, `poll`, `stream` or `line`, or gives nothing.
 * A promise in `proxy.gates[kind]` holds such requests back until it resolves.
 * `proxy.requests` lists `{kind, time, status}`, and `proxy.faults` counts what was injected.
 */
export async function startProxy(t, relay) {
  const proxy = { token: relay.token, choose() {}, gates: {}, requests: [], faults: {} };
  const faultFor = (kind, faults) => {
    const name = proxy.choose(kind);
    if (name) proxy.faults[name] = (proxy.faults[name] ?? 0) + 1;
    return faults[name];
  };

  // A line can be hit only the first time that it passes, or a long replay would never get to its end.
  const passed = new Set();

  async function handle(request, response) {
    const kind = request.method !== 'GET' ? 'publish' : /\/json\?(?!.*poll=1)/.test(request.url) ? 'stream' : 'poll';
    const record = { kind, time: Date.now() };
    proxy.requests.push(record);
    const body = Buffer.concat(await request.toArray());
    const forward = async (passOn = true) => {
      const { method, headers } = request;
      const upstream = send(relay.url + request.url, { method, headers, agent: false }).end(body);
      const [answer] = await once(upstream.on('error', () => passOn && response.destroy()), 'response');
      record.status = answer.statusCode;
      if (!passOn || response.destroyed) return answer.destroy();
      response.on('close', () => answer.destroy()).writeHead(answer.statusCode).flushHeaders();
      for await (const line of createInterface({ input: answer }).on('error', () => response.destroy())) {
        const isNew = kind !== 'publish' && line.includes('"event":"message"') && !passed.has(line);
        const fault = isNew && passed.add(line) && faultFor('line', LINE_FAULTS);
        await (fault ? fault(response, `${line}\n`) : response.write(`${line}\n`));
        if (response.writableEnded || response.destroyed) return;
      }
      // A poll's overtaken line is still to come.
      if (kind === 'poll' && proxy.faults['overtaken line']) await sleep(350);
      response.end();
    };
    await proxy.gates[kind];
    await (faultFor(kind, REQUEST_FAULTS) ?? (() => forward()))(response, forward);
  }

  proxy.url = await serve(t, (request, response) => {
    handle(request, response.on('error', () => {})).catch(() => response.destroy());
  });
  return proxy;
}

/** A `choose` that injects one fault, the first time that it can. */
export function firstTime(wantedKind, fault) {
  let done = false;
  return (kind) => (kind === wantedKind && !done && (done = true) ? fault : undefined);
}
