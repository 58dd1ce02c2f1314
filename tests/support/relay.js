import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Computer } from './computer.js';
import { freePort } from './http.js';
import { which } from './tools.js';
import { until } from './until.js';

/** Starts `ccn relay` on loopback: `{url, port, fingerprint, process, computer}`. */
export async function startRelay(t, { tls = false, port = 0, args = [], computer = new Computer(t) } = {}) {
  const process = computer.start(['relay', '--listen', `127.0.0.1:${port}`, ...(tls ? [] : ['--http']), ...args]);
  const url = (await process.line(/^https?:\/\/\S+$/)).replace(/\/$/, '');
  const fingerprint = tls ? (await process.line(/^Fingerprint: /)).split(' ')[1] : undefined;
  return { url, port: Number(new URL(url).port), fingerprint, process, computer };
}

/**
 * Starts a real ntfy server on loopback: `{url, port, token, process}`. Its limits are ntfy's defaults.
 * `batching` delays cache writes as ntfy.sh does, `token` refuses anonymous clients, `burst` and `replenish` limit
 * requests, `dailyLimit` limits messages, and `config` adds any other key of its server.yml.
 */
export async function startNtfy(t, { batching, token, burst, replenish, dailyLimit, port, config } = {}) {
  const computer = new Computer(t);
  port ??= await freePort();
  const url = `http://127.0.0.1:${port}`;
  const configPath = join(computer.home, 'server.yml');
  const settings = {
    'listen-http': `127.0.0.1:${port}`,
    'base-url': url,
    'visitor-request-limit-burst': burst,
    'visitor-request-limit-replenish': replenish,
    'visitor-message-daily-limit': dailyLimit,
    ...(batching && { 'cache-file': 'cache.db', 'cache-batch-size': 25, 'cache-batch-timeout': '1s' }),
    ...(token && { 'auth-file': 'auth.db', 'auth-default-access': 'deny-all' }),
    ...config,
  };
  writeFileSync(configPath, JSON.stringify(settings));
  const ntfy = ([command, ...args], env) =>
    computer.spawn(which('ntfy'), [command, '-c', configPath, ...args], { env });

  const process = ntfy(['serve']);
  const isHealthy = () => fetch(`${url}/v1/health`).then((response) => response.ok, () => false);
  await until(isHealthy, () => `a healthy ${process}`);
  if (!token) return { url, port, process };

  await ntfy(['user', 'add', '--role=admin', 'tester'], { NTFY_PASSWORD: 'scratch' }).succeeded();
  const [issued] = await ntfy(['token', 'add', 'tester']).says(/tk_\w+/);
  return { url, port, process, token: issued };
}
