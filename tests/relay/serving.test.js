// What `ccn relay` does beyond ntfy's API: TLS, and the app's files.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { test } from 'node:test';
import { connect } from 'node:tls';
import { Computer } from '../support/computer.js';
import { startRelay } from '../support/relay.js';
import { needs } from '../support/tools.js';
import { makeCertificate } from './certificate.js';
import { exchange, openStream, poll, publish, range, rawGet, request } from './client.js';

async function certificateOf(relay, options) {
  const socket = connect({ host: '127.0.0.1', port: relay.port, rejectUnauthorized: false, ...options });
  await once(socket, 'secureConnect');
  const certificate = new X509Certificate(socket.getPeerCertificate().raw);
  socket.destroy();
  return certificate;
}

test('its own certificate has the printed fingerprint, and the form that phones require', async (t) => {
  const relay = await startRelay(t, { tls: true });
  const certificate = await certificateOf(relay);
  assert.equal(certificate.fingerprint256, relay.fingerprint.toUpperCase());
  assert.ok(certificate.checkIP('127.0.0.1'));
  assert.deepEqual([certificate.keyUsage, certificate.ca], [['1.3.6.1.5.5.7.3.1'], false]);
  const [from, to] = [certificate.validFrom, certificate.validTo].map(Date.parse);
  assert.ok(from < Date.now() - 3600_000 && to > Date.now() && to - from <= 825 * 86_400_000);
  await certificateOf(relay, { ca: certificate.toString(), rejectUnauthorized: true, maxVersion: 'TLSv1.2' });
});

test('over TLS, a stream that opens during a burst gets every message once and in order', async (t) => {
  const relay = await startRelay(t, { tls: true });
  const texts = range(300).map((number) => String(number).padEnd(4095, 'x'));
  const opening = [];
  for (const [number, text] of texts.entries()) {
    if (number % 60 === 0) opening.push(openStream(t, relay, '/burst/json?since=all'));
    await publish(relay, 'burst', text);
  }
  for (const stream of await Promise.all(opening)) assert.deepEqual(await stream.receives(300), texts);
  assert.deepEqual(await poll(relay, 'burst'), texts);
});

test('plain HTTP on the TLS port is sent to https, and stores nothing', async (t) => {
  const relay = await startRelay(t, { tls: true });
  const plain = { url: relay.url.replace('https', 'http') };
  const { status, headers } = await request(plain, '/?a=b');
  assert.deepEqual([status, headers.location], [307, `${relay.url}/?a=b`]);
  assert.match((await publish(plain, 'topic', 'x')).error, /https:\/\//);
  assert.deepEqual(await poll(relay, 'topic'), []);
});

test("it serves an operator's certificate, and names a wrong file", needs('openssl'), async (t) => {
  const computer = new Computer(t);
  const [own, other] = [await makeCertificate(t), await makeCertificate(t)];
  const relay = await startRelay(t, { tls: true, args: ['--cert', own.cert, '--key', own.key] });
  await certificateOf(relay, { ca: readFileSync(own.cert), rejectUnauthorized: true });

  for (const [cert, key, culprit] of [
    [own.cert, other.key, other.key],
    [other.key, own.key, other.key],
    [own.cert, other.cert, other.cert],
    ['absent.pem', own.key, 'absent.pem'],
  ]) {
    const { code, stderr } = await computer.run(['relay', '--listen', '127.0.0.1:0', '--cert', cert, '--key', key]);
    assert.ok(code === 1 && stderr.includes(culprit), stderr);
  }
});

test("it serves each of the app's files with its type, and lets browsers revalidate", async (t) => {
  const relay = await startRelay(t);
  const folder = join(relay.computer.home, 'page');
  await relay.computer.ok(['page', folder]);
  const types = { html: 'text/html', js: 'text/javascript', css: 'text/css', png: 'image/png', svg: 'image/svg+xml' };
  const names = readdirSync(folder, { recursive: true }).filter(extname);
  assert.ok(names.includes('index.html'));
  for (const name of names) {
    const { text, headers } = await request(relay, `/${name}`);
    assert.equal(text, readFileSync(join(folder, name), 'utf8'), name);
    assert.ok(headers['content-type'].startsWith(types[extname(name).slice(1)] ?? 'application/json'), name);
    const again = await request(relay, `/${name}`, { headers: { 'if-none-match': `W/${headers.etag}` } });
    assert.deepEqual([again.status, again.text], [304, '']);
  }
});

test('the page cannot be framed, and nothing but the app is served', async (t) => {
  const relay = await startRelay(t);
  const { status, headers } = await request(relay, '/?from=link', { headers: { 'if-none-match': '"stale"' } });
  assert.equal(status, 200);
  assert.equal(headers['content-security-policy'], "frame-ancestors 'none'");
  assert.equal(headers['x-content-type-options'], 'nosniff');
  assert.equal(headers['referrer-policy'], 'no-referrer');
  assert.equal(headers['cache-control'], 'no-cache');
  assert.match(await exchange(t, relay, 'HEAD / HTTP/1.0\r\n\r\n'), /^HTTP\/1\.1 200 .*\r\n\r\n$/s);
  for (const path of ['/../Cargo.toml', '/%2e%2e/ccn/config', '//index.html']) {
    assert.match(await exchange(t, relay, rawGet(path, 'Connection: close\r\n')), /^HTTP\/1\.1 404 /);
  }
});
