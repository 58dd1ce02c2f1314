// Each limit in docs/relay.md, reached by one address while a phone at another goes on working.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { Computer } from '../support/computer.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/until.js';
import { exchange, flood, needsAddresses, openSocket, openStream, poll, publish, range } from './client.js';
import { keepAlive, rawGet, rawPost, request } from './client.js';

const GREEDY = '127.0.0.2';
const LARGE = 'x'.repeat(4095);
const manyGreedy = (count) => range(count).map((number) => `127.0.1.${number + 1}`);
const openFiles = (relay) => readdirSync(`/proc/${relay.process.pid}/fd`).length;
const closed = (sockets) => sockets.filter((socket) => socket.closed).length;

/** Connects a phone now. The function that it returns checks that the phone has lost nothing, and can reconnect. */
async function connectPhone(t, relay) {
  await publish(relay, 'phone', 'before');
  const stream = await openStream(t, relay, '/phone/json');
  return async () => {
    await publish(relay, 'phone', 'after');
    assert.deepEqual(await stream.receives(1), ['after']);
    assert.deepEqual(await (await openStream(t, relay, '/phone/json?since=all')).receives(2), ['before', 'after']);
  };
}

/** Opens `count` connections from each address, a few at a time so that they do not overflow the listen queue. */
async function hoard(t, relay, addresses, count, send) {
  const sockets = [];
  for (const from of addresses) {
    for (let opened = 0; opened < count; opened += 64) {
      const batch = range(Math.min(64, count - opened)).map(() => openSocket(t, relay, { from, send }));
      sockets.push(...(await Promise.all(batch)));
      await request(relay, '/v1/health');
    }
  }
  return sockets;
}

describe('one request', () => {
  test('large or broken ones are refused, with a reason, before they have all arrived', async (t) => {
    const relay = await startRelay(t);
    const cases = [
      [`GET / HTTP/1.1\r\nCookie: ${'c'.repeat(17_000)}`, 431],
      [`GET / HTTP/1.1\r\n${'A: b\r\n'.repeat(101)}`, 431],
      ['POST /a HTTP/1.1\r\nContent-Length: 99999999999999999999999\r\n\r\n', 400],
      [rawPost('a', 'x'.repeat(1_000_000)), 400],
      ['POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1000\r\n', 400],
      ['\x16\x03\x01 not HTTP', 400],
    ];
    for (const [text, status] of cases) {
      assert.match(await exchange(t, relay, text), new RegExp(`^HTTP/1.1 ${status} .*"error":`, 's'));
    }
    assert.equal((await request(relay, '/', { headers: { cookie: 'c'.repeat(15_000) } })).status, 200);
  });

  test('it reads up to 100 topics', async (t) => {
    const relay = await startRelay(t);
    assert.equal((await request(relay, `/${range(100)}/json?poll=1`)).status, 200);
    assert.equal((await request(relay, `/${range(101)}/json?poll=1`)).status, 400);
  });
});

describe('time', { concurrency: true, ...needsAddresses() }, () => {
  test('a request that trickles in is cut off, while an idle connection and a stream stay', async (t) => {
    const relay = await startRelay(t);
    const phoneStillWorks = await connectPhone(t, relay);
    const idle = await openSocket(t, relay, { send: rawGet('/') });
    const starts = ['GET /', 'POST /a HTTP/1.1\r\nContent-Length: 4000\r\n\r\n'];
    const slow = await Promise.all(starts.map((send) => openSocket(t, relay, { send })));
    const trickle = setInterval(() => slow.forEach((socket) => socket.write('a')), 200);
    t.after(() => clearInterval(trickle));

    await until(() => closed(slow) === 2, 'the slow requests to be cut off');
    for (const socket of slow) assert.match(socket.text, /^HTTP\/1\.1 408 /);
    idle.write(rawGet('/v1/health'));
    await until(() => idle.text.includes('healthy'));
    await phoneStillWorks();
  });

  test('a TLS handshake that never starts or never ends is cut off', async (t) => {
    const relay = await startRelay(t, { tls: true });
    const sockets = await Promise.all(['', '\x16\x03\x01'].map((send) => openSocket(t, relay, { send })));
    await until(() => closed(sockets) === 2, 'the handshakes to be cut off');
  });

  for (const tls of [false, true]) {
    test(`a reader that stalls holds up nobody, and is dropped${tls ? ', over TLS' : ''}`, async (t) => {
      const relay = await startRelay(t, { tls });
      const filesAtRest = openFiles(relay);
      const [stalled, resumed, healthy] = await Promise.all(range(3).map(() => openStream(t, relay, '/a/json')));
      [stalled, resumed].forEach(({ response }) => response.pause());
      // Six bytes a character in JSON, so that few messages overflow the sockets' buffers.
      const texts = range(400).map((number) => `${number}${'\x01'.repeat(4090)}`);
      const agent = keepAlive(t, relay);
      for (const text of texts) await publish(relay, 'a', text, { agent });
      agent.destroy();
      resumed.response.resume();

      for (const reader of [healthy, resumed]) assert.deepEqual(await reader.receives(400), texts);
      await until(() => openFiles(relay) === filesAtRest + 2, 'the stalled stream to be closed', 60_000);
    });
  }
});

describe('connections', needsAddresses(), () => {
  test('an address has 1,024 streams, and gets back those that it closes', async (t) => {
    const relay = await startRelay(t);
    const phoneStillWorks = await connectPhone(t, relay);
    const sockets = await hoard(t, relay, [GREEDY], 1024, rawGet('/a/json'));
    await until(() => sockets.every((socket) => socket.text.includes('"open"')));
    const oneMore = async () => (await openStream(t, relay, '/a/json', { from: GREEDY })).events[0];
    assert.equal((await oneMore()).code, 42903);
    await publish(relay, 'a', 'to all');
    await until(() => sockets.every((socket) => socket.text.includes('to all')));
    await phoneStillWorks();

    sockets.forEach((socket) => socket.destroy());
    await until(() => openFiles(relay) < 20, 'the closed streams to be noticed');
    assert.equal((await oneMore()).event, 'open');
  });

  const crowds = {
    'past 1,024 connections, an address loses its oldest': [[GREEDY], 1100, rawGet('/'), 1024],
    'past 2,048 connections in all, those with the most lose some': [manyGreedy(3), 750, rawGet('/'), 2048],
    'past 8,192 streams in all, those with the most lose some': [manyGreedy(9), 920, rawGet('/a/json'), 8192],
  };
  for (const [title, [addresses, count, send, limit]] of Object.entries(crowds)) {
    test(title, async (t) => {
      const relay = await startRelay(t);
      const phoneStillWorks = await connectPhone(t, relay);
      const sockets = await hoard(t, relay, addresses, count, send);
      await until(() => sockets.length - closed(sockets) <= limit, `at most ${limit} to stay open`);
      assert.ok(sockets.length - closed(sockets) > limit - 50);
      await phoneStillWorks();
      assert.equal((await request(relay, '/v1/health', { from: addresses[0] })).status, 200);
    });
  }

  for (const [kind, send] of Object.entries({ streams: rawGet('/a/json'), 'silent connections': '' })) {
    test(`when ${kind} use up the open files, the phone still gets in`, async (t) => {
      const computer = new Computer(t);
      const command = ['-c', 'ulimit -n 100 && exec "$0" relay --http --listen 127.0.0.1:0', computer.binary];
      const url = new URL(await computer.spawn('/bin/sh', command).line(/^http/));
      const relay = { url: url.origin, port: url.port };
      const phoneStillWorks = await connectPhone(t, relay);
      const sockets = await hoard(t, relay, [GREEDY], 300, send);
      await phoneStillWorks();
      await until(() => closed(sockets) >= 200);
    });
  }
});

describe('requests', needsAddresses(), () => {
  const burst = (headers) => Array(35_000).fill(rawGet('/v1/health', headers));

  test('an address has a burst of 20,000, then gets 429 until it eases off', async (t) => {
    const relay = await startRelay(t);
    const phoneStillWorks = await connectPhone(t, relay);
    const counts = await flood(t, relay, burst(), GREEDY);
    assert.ok(counts[200] >= 20_000 && counts[429] === 35_000 - counts[200] && counts[429] > 0, JSON.stringify(counts));
    await phoneStillWorks();
    await until(async () => (await request(relay, '/v1/health', { from: GREEDY })).status === 200);
  });

  for (const tls of [false, true]) {
    test(`X-Forwarded-For from loopback ${tls ? 'is ignored over TLS' : 'names the client'}`, async (t) => {
      const relay = await startRelay(t, { tls });
      const open = async (client) => {
        const headers = { 'x-forwarded-for': client };
        return (await openStream(t, relay, '/a/json', { headers })).events[0].event ?? 'refused';
      };
      for (const number of range(1024)) assert.equal(await open(`10.0.0.${number % 256}, 192.0.2.1`), 'open');
      await until(async () => (await open('192.0.2.1')) === 'refused');
      assert.equal(await open('192.0.2.2'), tls ? 'refused' : 'open');
    });
  }
});

describe('storage', needsAddresses(), () => {
  test("past 16 MiB an address loses the oldest of its fullest topic, and never another's message", async (t) => {
    const relay = await startRelay(t);
    const phoneStillWorks = await connectPhone(t, relay);
    await publish(relay, 'shared', 'from the phone');
    await publish(relay, 'quiet', 'from the same address', { from: GREEDY });
    const posts = range(5000).map((number) => rawPost('shared', String(number).padEnd(4095, 'x')));
    assert.deepEqual(await flood(t, relay, posts, GREEDY), { 200: 5000 });

    const [first, ...rest] = await poll(relay, 'shared');
    assert.equal(first, 'from the phone');
    assert.ok(rest.length > 3500 && rest.length < 4096 && rest.at(-1).startsWith('4999x'), `${rest.length} kept`);
    assert.deepEqual(await poll(relay, 'quiet'), ['from the same address']);
    await phoneStillWorks();
  });

  test('past 2,048 topics an address loses the one it has left unused the longest', async (t) => {
    const relay = await startRelay(t);
    const phoneStillWorks = await connectPhone(t, relay);
    await flood(t, relay, [...range(2048), 0, 2048].map((topic) => rawPost(topic, `in ${topic}`)), GREEDY);
    assert.deepEqual(await poll(relay, '0,1,2,2048'), ['in 0', 'in 2', 'in 0', 'in 2048']);
    await phoneStillWorks();
  });

  test('memory stays under 100 MiB while ten addresses publish 160 MB to 20,000 topics', async (t) => {
    const relay = await startRelay(t);
    const phoneStillWorks = await connectPhone(t, relay);
    for (const [index, from] of manyGreedy(10).entries()) {
      await flood(t, relay, range(4000).map((number) => rawPost(`${index}-${number % 2000}`, LARGE)), from);
    }
    const [, peakKib] = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${relay.process.pid}/status`, 'utf8'));
    assert.ok(peakKib < 100 * 1024, `${peakKib} KiB`);
    await phoneStillWorks();
  });
});
