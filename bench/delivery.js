// A card's way out and an answer's way back: on loopback, and with a network's delay.
import { budget, delivered, interleave, median, ms } from './report.js';
import { Scene } from './scene.js';

const ROUND_TRIP_MS = 100;

async function compare(scene, rounds, thinkMs) {
  const { hook, curl } = await interleave(rounds, { hook: () => scene.prompt({ thinkMs }), curl: () => scene.curl() });
  return { cards: hook.map(({ toCard }) => toCard), exits: hook.map(({ toExit }) => toExit), curl: median(curl) };
}

export async function onLoopback(t, timer) {
  const rows = [];
  for (const scheme of ['HTTP', 'HTTPS']) {
    const { cards, exits, curl } = await compare(await Scene.start(t, timer, { tls: scheme === 'HTTPS' }), 200);
    const meets = (samples, limit) => median(samples) <= limit && samples.every(Number.isFinite);
    const figure = (samples) => `${ms(median(samples))}; ${delivered(samples)}`;
    rows.push(
      budget(`Hook start to card, ${scheme}`, figure(cards), `half of \`curl\`'s ${ms(curl)}`, meets(cards, curl / 2)),
      budget(`Answer to hook exit, ${scheme}`, figure(exits), '5 ms', meets(exits, 5)),
    );
  }
  return rows;
}

export async function roundTrips(t, timer) {
  const scene = await Scene.start(t, timer, { tls: true, far: true });
  scene.route.roundTrip = ROUND_TRIP_MS;
  // An instant answer finds the hook's stream open only if it was opened beside the card's request.
  const { cards, exits, curl } = await compare(scene, 15, 0);
  const row = (what, samples, trips, limit) => {
    const took = median(samples) / ROUND_TRIP_MS;
    const figure = `${ms(median(samples))}, or ${took.toFixed(1)} round trips; ${delivered(samples)}`;
    return budget(`${what}, HTTPS with ${ROUND_TRIP_MS} ms added`, figure, limit, took < trips + 0.5);
  };
  return [
    row('Hook start to card', cards, 2.5, `2.5: TCP, TLS and one way; \`curl\` takes ${ms(curl)}`),
    row('Answer to hook exit', exits, 0.5, '0.5: one way'),
  ];
}
