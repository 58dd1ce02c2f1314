// Every test here runs against `ccn relay` and against real ntfy, so that the two cannot drift apart.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import { startNtfy, startRelay } from '../support/relay.js';
import { needs } from '../support/tools.js';
import { until } from '../support/until.js';
import { exchange, keepAlive, openSocket, openStream, poll, publish, range } from './client.js';
import { rawGet, rawPost, request } from './client.js';

const file = { after };
const withNtfy = needs('ntfy');
const servers = [
  ['ccn relay', {}, await startRelay(file)],
  ['ntfy', withNtfy, withNtfy.skip ? undefined : await startNtfy(file, { burst: 10_000 })],
];

for (const [name, options, relay] of servers) {
  describe(name, options, () => {
    describe('stored messages', () => {
      const sent = [];
      before(async () => {
        for (const [topic, text] of Object.entries({ a: '1', b: '2', other: 'x' })) {
          sent.push(await publish(relay, topic, text));
        }
        await until(() => Date.now() / 1000 >= sent[2].time + 1, 'the next second');
        sent.push(await publish(relay, 'a', '3'));
      });
      const cases = {
        'all, by default': ['a,b', () => '', '123'],
        'since=all': ['a', () => '&since=all', '13'],
        'since an id, in any of the topics': ['a,b', () => `&since=${sent[0].id}`, '23'],
        'since the last id': ['a,b', () => `&since=${sent[3].id}`, ''],
        'an unknown id replays all': ['a,b', () => '&since=AAAAAAAAAAAA', '123'],
        'since a timestamp, inclusive': ['a,b', () => `&since=${sent[3].time}`, '3'],
        'since a time to come': ['a,b', () => `&since=${sent[3].time + 60}`, ''],
        'since a span': ['a,b', () => '&since=1h30m', '123'],
        'since=latest': ['a,b', () => '&since=latest', '23'],
        'since=none': ['a,b', () => '&since=none', ''],
        'one id': ['a,b', () => `&id=${sent[1].id}`, '2'],
        'an escaped comma': ['a%2Cb', () => '', '123'],
        'an unused topic': ['unused', () => '', ''],
      };
      for (const [title, [topics, query, expected]] of Object.entries(cases)) {
        test(title, async () => assert.deepEqual(await poll(relay, topics, query()), [...expected]));
      }
    });

    test('a publish returns the event that readers get', async () => {
      const event = await publish(relay, 'event?firebase=no', 'hello', { headers: { authorization: 'Bearer x' } });
      const { id, time, ...rest } = event;
      assert.match(id, /^[A-Za-z0-9]{12}$/);
      assert.ok(Math.abs(time - Date.now() / 1000) < 60);
      assert.deepEqual(rest, { expires: time + 12 * 3600, event: 'message', topic: 'event', message: 'hello' });
      assert.deepEqual((await request(relay, '/event/json?poll=1')).events, [event]);
    });

    test('text comes back as it went, less the space around it', async () => {
      for (const text of ['"quotes" \\ <b>&\n\ttwo\u0001\u2028 😀', 'x'.repeat(4095), '界'.repeat(1365)]) {
        assert.equal((await publish(relay, 'text', text, { method: 'PUT' })).message, text);
      }
      assert.equal((await publish(relay, 'text', ' padded\n')).message, 'padded');
      assert.equal((await publish(relay, 'text', '')).message, 'triggered');
    });

    test('a stream opens, replays, and then follows', async (t) => {
      await publish(relay, 's1', 'stored');
      const [all, fresh] = await Promise.all(['?since=all', ''].map((q) => openStream(t, relay, `/s1,s2/json${q}`)));
      assert.deepEqual([all.events[0].event, all.events[0].topic], ['open', 's1,s2']);
      assert.equal(all.response.headers['content-type'], 'application/x-ndjson; charset=utf-8');
      await publish(relay, 's3', 'elsewhere');
      await publish(relay, 's2', 'live');
      assert.deepEqual(await all.receives(2), ['stored', 'live']);
      assert.deepEqual(await fresh.receives(1), ['live']);
    });

    test('errors have the same status and code', async () => {
      const cases = [
        ['/e', 'x'.repeat(4096), 40014],
        ['/e', Buffer.from([0xff]), 40014],
        ['/e/json?poll=1&since=soon', undefined, 40008],
        ['/no/such/page', undefined, 40401],
        ['/a.b', 'x', 40401],
        ['/a,b', 'x', 40401],
        [`/${'t'.repeat(65)}`, 'x', 40401],
      ];
      for (const [path, body, code] of cases) {
        const { status, headers, events } = await request(relay, path, { body });
        assert.deepEqual([events[0].code, events[0].http, status], [code, status, Math.floor(code / 100)], path);
        assert.equal(typeof events[0].error, 'string');
        assert.equal(headers['access-control-allow-origin'], '*');
      }
      assert.deepEqual(await poll(relay, 'e'), []);
    });

    test('any origin may call it', async () => {
      const { status, headers } = await request(relay, '/cors', { method: 'OPTIONS' });
      assert.deepEqual([status, headers['access-control-allow-origin']], [200, '*']);
      assert.match(headers['access-control-allow-methods'], /POST/);
      assert.match(headers['access-control-allow-headers'], /\*/);
      for (const [path, body] of [['/cors', 'x'], ['/cors/json?poll=1'], ['/v1/health']]) {
        assert.equal((await request(relay, path, { body })).headers['access-control-allow-origin'], '*');
      }
    });

    test('it reports its health', async () => {
      assert.deepEqual((await request(relay, '/v1/health')).events, [{ healthy: true }]);
    });

    test('one connection serves publishes, polls and errors', async (t) => {
      const agent = keepAlive(t, relay);
      const sockets = new Set();
      agent.on('free', (socket) => sockets.add(socket));
      for (const round of range(3)) {
        await publish(relay, 'kept', String(round), { agent });
        await request(relay, '/no/such/page', { agent });
        assert.equal((await poll(relay, 'kept', '', { agent })).length, round + 1);
      }
      assert.equal(sockets.size, 1);
    });

    test('requests may be pipelined, chunked, announced, or HTTP/1.0', async (t) => {
      const post = (headers) => `POST /raw HTTP/1.1\r\nHost: relay\r\n${headers}\r\n\r\n`;
      const socket = await openSocket(t, relay, { send: post('Content-Length: 3\r\nExpect: 100-continue') });
      assert.match((await once(socket, 'data'))[0], /^HTTP\/1\.1 100 /);
      socket.write(`one${post('Transfer-Encoding: chunked')}1\r\nt\r\n2\r\nwo\r\n0\r\n\r\n${rawPost('raw', 'three')}`);
      socket.write(rawGet('/v1/health'));
      await until(() => socket.text.includes('healthy'));

      const body = (await exchange(t, relay, 'GET /raw/json?poll=1 HTTP/1.0\r\n\r\n')).split('\r\n\r\n')[1];
      const messages = body.trim().split('\n');
      assert.deepEqual(messages.map((line) => JSON.parse(line).message), ['one', 'two', 'three']);
    });
  });
}
