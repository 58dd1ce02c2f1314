// An open app's own chime for new cards.

import { relayTime, waiting } from '../model/status.js';
import { phone } from '../model/store.js';

const FRESH_SECONDS = 20;
const ONE_BUZZ_MS = 3000;

/** @type {AudioContext | undefined} */
let audio;
let lastChime = -Infinity;
/** @type {Set<string>} */
const heard = new Set();

// Browsers allow sound only after a tap.
addEventListener('click', () => (audio ??= self.AudioContext && new AudioContext())?.resume().catch(() => {}));

export function chime() {
  if (!audio) return;
  navigator.vibrate?.([60, 60, 60]);
  for (const [delay, frequency] of [[0, 784], [0.13, 1175]]) {
    const start = audio.currentTime + delay;
    const tone = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio, { gain: 0.2 });
    volume.gain.setTargetAtTime(0, start, 0.12);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.8);
  }
}

export function soundNewCards() {
  for (const { key, pair, soundAt } of waiting()) {
    if (!soundAt || heard.has(key)) continue;
    heard.add(key);
    if (phone().muted || relayTime(pair) - soundAt > FRESH_SECONDS) continue;
    if (performance.now() - lastChime < ONE_BUZZ_MS) continue;
    lastChime = performance.now();
    chime();
  }
}
