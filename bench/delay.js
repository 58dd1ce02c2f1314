import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onCleanup } from '../tests/support/cleanup.js';

/** The same relay, behind a TCP proxy that adds `roundTrip` milliseconds, which may be changed at any time. */
export async function startDelay(t, relay) {
  const clients = new Set();
  const dropConnections = () => clients.forEach((client) => client.destroy());
  const far = { fingerprint: relay.fingerprint, roundTrip: 0, dropConnections };

  function carry(from, to, notBefore) {
    let queue = Promise.resolve();
    const later = (step) => {
      const due = Math.max(performance.now(), notBefore) + far.roundTrip / 2;
      queue = queue.then(() => new Promise((resolve) => setTimeout(resolve, due - performance.now()))).then(step);
    };
    from.on('data', (bytes) => later(() => to.write(bytes)));
    from.on('close', () => later(() => to.end())).on('error', () => {});
  }

  const server = createServer({ noDelay: true }, (client) => {
    clients.add(client.on('close', () => clients.delete(client)));
    const upstream = connect({ host: '127.0.0.1', port: relay.port, noDelay: true });
    // Loopback connects at once. A real client could send nothing until TCP's handshake had gone there and back.
    carry(client, upstream, performance.now() + far.roundTrip);
    carry(upstream, client, 0);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(t, () => server.close());
  return Object.assign(far, { url: relay.url.replace(/\d+$/, server.address().port) });
}
