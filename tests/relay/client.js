// Clients of a relay that can choose their source address, and misbehave.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { onCleanup } from '../support/cleanup.js';
import { needsThat } from '../support/tools.js';
import { until } from '../support/until.js';

/** Test options for anything that passes `from`. */
export const needsAddresses = () => needsThat(process.platform === 'linux', 'more than one loopback address');

export const range = (count) => [...Array(count).keys()];

const transport = (relay) => (relay.url.startsWith('https') ? https : http);

/** An `agent` that sends every request down one connection. */
export function keepAlive(t, relay) {
  const agent = new (transport(relay).Agent)({ keepAlive: true, maxSockets: 1 });
  onCleanup(t, () => agent.destroy());
  return agent;
}

async function respond(relay, path, { from, body, ...options } = {}) {
  const { request } = transport(relay);
  const method = body === undefined ? 'GET' : 'POST';
  const defaults = { method, localAddress: from, agent: false, rejectUnauthorized: false };
  const [response] = await once(request(relay.url + path, { ...defaults, ...options }).end(body), 'response');
  return response;
}

/** One request, on a new connection unless there is an `agent`: `{status, headers, text, events}`. */
export async function request(relay, path, options) {
  const response = await respond(relay, path, options);
  const text = Buffer.concat(await response.toArray()).toString();
  const isJson = /json/.test(response.headers['content-type']) && !response.headers.etag;
  const events = isJson ? text.split('\n').filter(Boolean).map(JSON.parse) : [];
  return { status: response.statusCode, headers: response.headers, text, events };
}

export async function publish(relay, topic, body, options) {
  return (await request(relay, `/${topic}`, { body, ...options })).events[0];
}

/** The texts of the stored messages. */
export async function poll(relay, topics, query = '', options = {}) {
  return (await request(relay, `/${topics}/json?poll=1${query}`, options)).events.map((event) => event.message);
}

/** Resolves with the first event, which is `open` or an error. `receives(n)` waits for n messages, and gives them. */
export async function openStream(t, relay, path, options) {
  const response = await respond(relay, path, options);
  onCleanup(t, () => response.destroy());
  const events = [];
  const lines = createInterface({ input: response }).on('error', () => {});
  lines.on('line', (line) => events.push(JSON.parse(line)));
  await once(lines, 'line');
  const messages = () => events.filter(({ event }) => event === 'message').map(({ message }) => message);
  const receives = (count) => until(() => messages().length >= count && messages(), `${count} messages on ${path}`);
  return { response, lines, events, receives };
}

/** A bare connection, with all that it has read in `text`. */
export async function openSocket(t, relay, { from, send = '' } = {}) {
  const socket = connect({ host: '127.0.0.1', port: relay.port, localAddress: from });
  onCleanup(t, () => socket.destroy());
  await once(socket, 'connect');
  socket.text = '';
  socket.setEncoding('utf8').on('data', (text) => (socket.text += text));
  socket.on('error', () => {}).write(send);
  return socket;
}

/** Sends raw requests down one connection, and returns all that comes back before it closes. */
export async function exchange(t, relay, send, from) {
  const socket = await openSocket(t, relay, { from, send });
  await until(() => socket.closed, 'the relay to close the connection');
  return socket.text;
}

export const rawGet = (path, headers = '') => `GET ${path} HTTP/1.1\r\nHost: relay\r\n${headers}\r\n`;

export const rawPost = (topic, body) =>
  `POST /${topic} HTTP/1.1\r\nHost: relay\r\nContent-Length: ${body.length}\r\n\r\n${body}`;

/** Sends raw requests as fast as the relay takes them, and counts the responses by status. */
export async function flood(t, relay, requests, from) {
  const text = await exchange(t, relay, requests.join('') + rawGet('/', 'Connection: close\r\n'), from);
  const counts = {};
  for (const [, status] of [...text.matchAll(/^HTTP\/1\.1 (\d+)/gm)].slice(0, -1)) {
    counts[status] = (counts[status] ?? 0) + 1;
  }
  return counts;
}
