// Sampling, and figures as Markdown.

/** BENCH_SCALE=0.1 makes a quick and rough run. */
export const scaled = (count) => Math.max(3, Math.round(count * Number(process.env.BENCH_SCALE ?? 1)));

/** Calls each of `probes` once a round, starting one further along each time, and returns their results by name. */
export async function interleave(rounds, probes) {
  const names = Object.keys(probes);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  // Round -1 warms the caches.
  for (let round = -1; round < scaled(rounds); round++) {
    for (const place of names.keys()) {
      const name = names[(place + round + 1) % names.length];
      const sample = await probes[name]();
      if (round >= 0) samples[name].push(sample);
    }
  }
  return samples;
}

export const median = (samples) => samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)];

export const ms = (time) => `${time.toFixed(time < 10 ? 2 : time < 100 ? 1 : 0)} ms`;
export const mib = (kib) => `${(kib / 1024).toFixed(kib < 10_240 ? 2 : 1)} MiB`;
export const count = (number) => number.toLocaleString('en');

/** A lost delivery is a sample of Infinity. */
export const delivered = (samples) => `${count(samples.filter(Number.isFinite).length)} of ${count(samples.length)}`;

export const budget = (what, figure, limit, isMet) => [what, figure, limit, isMet ? 'yes' : '**no**'];

export function table(heading, rows) {
  return [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
