// Runs the recipe in docs/relay.md, changing only its ports and the paths of its certificate.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Computer, decisionOf } from '../support/computer.js';
import { freePort } from '../support/http.js';
import { pairTerminalPhone } from '../support/pairing.js';
import { ROOT } from '../support/paths.js';
import { payload } from '../support/payloads.js';
import { startRelay } from '../support/relay.js';
import { needs, which } from '../support/tools.js';
import { until } from '../support/until.js';
import { makeCertificate } from './certificate.js';
import { needsAddresses, openStream, publish, range, request } from './client.js';

const options = { ...needs('nginx', 'openssl'), ...needsAddresses() };

async function startBehindNginx(t) {
  const [relay, { cert, key }, port] = await Promise.all([startRelay(t), makeCertificate(t), freePort()]);
  const recipe = /```nginx\n(.*?)```/s
    .exec(readFileSync(join(ROOT, 'docs/relay.md'), 'utf8'))[1]
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('127.0.0.1:7463', `127.0.0.1:${relay.port}`)
    .replace(/ssl_certificate \S+;/, `ssl_certificate ${cert};`)
    .replace(/ssl_certificate_key \S+;/, `ssl_certificate_key ${key};`);
  const { home } = relay.computer;
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const scratch = 'daemon off; master_process off; pid nginx.pid; worker_rlimit_nofile 4096;';
  const config = `${scratch} events { worker_connections 4096; } http { ${folders.join(' ')} ${recipe} }`;
  writeFileSync(join(home, 'nginx.conf'), config);
  const nginx = relay.computer.spawn(which('nginx'), ['-p', home, '-c', 'nginx.conf', '-e', 'stderr']);
  const front = { url: `https://127.0.0.1:${port}`, cert };
  await until(() => request(front, '/v1/health').catch(() => false), () => `an answer from ${nginx}`);
  return front;
}

test('through nginx, the app loads and events are not held back', options, async (t) => {
  const front = await startBehindNginx(t);
  assert.match((await request(front, '/')).text, /<!doctype html>/i);
  const stream = await openStream(t, front, '/a/json');
  await publish(front, 'a', 'at once');
  assert.deepEqual(await stream.receives(1), ['at once']);
});

test('through nginx, limits apply to each client, whoever it claims to be', options, async (t) => {
  const front = await startBehindNginx(t);
  const open = async (from, claim) =>
    (await openStream(t, front, '/a/json', { from, headers: { 'x-forwarded-for': claim } })).events[0];
  for (const number of range(1024)) await open('127.0.0.2', `192.0.2.${number % 256}`);
  await until(async () => (await open('127.0.0.2', '127.0.0.3')).code === 42903);
  assert.equal((await open('127.0.0.3', '127.0.0.2')).event, 'open');
});

test('through nginx, a phone pairs and answers', options, async (t) => {
  const relay = await startBehindNginx(t);
  const [computer, phone] = range(2).map(() => new Computer(t, { env: { SSL_CERT_FILE: relay.cert } }));
  await pairTerminalPhone(computer, { relay, phone });
  const hook = computer.hook(payload('permission_request.bash'));
  await phone.ok(['answer', 'allow']);
  assert.equal((await decisionOf(hook)).hookSpecificOutput.decision.behavior, 'allow');
});
