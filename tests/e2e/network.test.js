import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { onCleanup, scratchFolder } from '../support/cleanup.js';
import { Computer, decisionOf } from '../support/computer.js';
import { serve } from '../support/http.js';
import { pairTerminalPhone, startPairing } from '../support/pairing.js';
import { payload } from '../support/payloads.js';
import { startRelay } from '../support/relay.js';
import { needs } from '../support/tools.js';

/** A relay that only a CONNECT proxy knows the way to, with a certificate from a private authority. */
async function office(t) {
  const cwd = scratchFolder(t);
  const request = (...args) =>
    execFileSync(
      'openssl',
      ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', ...args],
      { cwd, stdio: 'ignore' },
    );
  request('-subj', '/CN=Office', '-keyout', 'ca.key', '-out', 'ca.pem');
  const extensions = ['subjectAltName=DNS:relay.invalid', 'basicConstraints=CA:FALSE'].flatMap((each) => [
    '-addext',
    each,
  ]);
  request(
    '-subj',
    '/CN=relay',
    ...extensions,
    '-CA',
    'ca.pem',
    '-CAkey',
    'ca.key',
    '-keyout',
    'key.pem',
    '-out',
    'cert.pem',
  );
  const { port } = await startRelay(t, {
    tls: true,
    args: ['--cert', join(cwd, 'cert.pem'), '--key', join(cwd, 'key.pem')],
  });

  const tunnels = [];
  const proxy = createServer().on('connect', ({ url, headers }, client) => {
    tunnels.push([url, headers['proxy-authorization']]);
    const relay = connect(port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const [from, to] of [
      [client, relay],
      [relay, client],
    ])
      from
        .on('error', () => to.destroy())
        .unref()
        .pipe(to);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onCleanup(t, () => proxy.close());
  return {
    tunnels,
    env: { HTTPS_PROXY: `http://me:p%40ss@127.0.0.1:${proxy.address().port}`, SSL_CERT_FILE: join(cwd, 'ca.pem') },
  };
}

test(
  'a relay behind a CONNECT proxy and under a private authority works from the usual variables',
  needs('openssl'),
  async (t) => {
    const { tunnels, env } = await office(t);
    const computer = new Computer(t, { env });
    const phone = await pairTerminalPhone(computer, {
      relay: { url: 'https://relay.invalid' },
      phone: new Computer(t, { env }),
    });
    const hook = computer.hook(payload('permission_request.bash'));
    assert.match(await phone.ok(['answer', 'allow']), /Confirmed/);
    assert.notEqual(await decisionOf(hook), null);
    assert.deepEqual(tunnels[0], ['relay.invalid:443', `Basic ${btoa('me:p@ss')}`]);

    const failure = async (changed) => (await computer.run(['doctor'], { env: changed })).stdout;
    assert.match(await failure({ SSL_CERT_FILE: undefined }), /FAIL +relay.*certificate.*\n.*SSL_CERT_FILE/);
    const count = tunnels.length;
    const refused = await failure({ HTTPS_PROXY: 'socks5://me:secret@127.0.0.1:1' });
    assert.match(refused, /FAIL +proxy +cannot use the proxy in HTTPS_PROXY/);
    assert.ok(!refused.includes('me:secret') && tunnels.length === count);
    assert.match((await computer.run(['pair', '--relay', 'https://other.invalid'])).stderr, /not valid for name/);
  },
);

test('loopback never goes through a proxy', async (t) => {
  const env = {
    HTTPS_PROXY: 'http://127.0.0.1:1',
    HTTP_PROXY: 'http://127.0.0.1:1',
    ALL_PROXY: 'socks5://127.0.0.1:1',
  };
  const computer = new Computer(t, { env });
  await pairTerminalPhone(computer, { relay: await startRelay(t, { tls: true }) });
  assert.equal((await computer.json(['devices'])).length, 1);
});

test('a self-signed relay needs its own fingerprint', async (t) => {
  const { url } = await startRelay(t, { tls: true });
  const pair = async (...args) => (await new Computer(t).run(['pair', '--relay', url, ...args])).stderr;
  assert.match(await pair(), /certificate[^]*--fingerprint/);
  assert.match(await pair('--fingerprint', '00'.repeat(32)), /pinned fingerprint/);
});

test('a 403 that does not last is tried again', async (t) => {
  let count = 0;
  const url = await serve(t, (request, response) => response.writeHead(++count <= 2 ? 403 : 200).end());
  const { link } = await startPairing(new Computer(t), { relay: { url, token: 'good' } });
  assert.ok(link.startsWith(url) && !link.includes('good'));
});

test('redirects are not followed', async (t) => {
  const reached = [];
  const target = await serve(t, (request, response) => response.end(String(reached.push(request.url))));
  const url = await serve(t, (request, response) => response.writeHead(302, { location: target }).end());
  const { stderr } = await new Computer(t).run(['pair', '--relay', url]);
  assert.match(stderr, /302[^]*no redirect/);
  assert.deepEqual(reached, []);
});
