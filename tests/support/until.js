import { setTimeout as sleep } from 'node:timers/promises';

/** Generous, because a deadline is only there to end a test that has already failed. */
export const DEADLINE_MS = 30_000;

/**
 * Polls until `probe` gives something truthy, and returns that.
 * `what` completes "gave up waiting for"; as a function it can describe the state at that moment.
 */
export async function until(probe, what = String(probe), timeout = DEADLINE_MS) {
  const deadline = Date.now() + timeout;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${typeof what === 'function' ? what() : what}`);
    await sleep(25);
  }
}
