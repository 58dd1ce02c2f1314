// From opening the app with an empty cache until a waiting card is on the screen.
import { Computer } from '../tests/support/computer.js';
import { pairPhone } from '../tests/support/phone.js';
import { startRelay } from '../tests/support/relay.js';
import { until } from '../tests/support/until.js';
import { startDelay } from './delay.js';
import { budget, interleave, median, ms } from './report.js';
import { PERMISSION } from './scene.js';

function noteFirstCard() {
  window.cardAt = new Promise((resolve) => {
    const look = () => document.querySelector('.card[data-state=open]') && resolve(performance.now());
    new MutationObserver(look).observe(document, { childList: true, subtree: true, attributes: true });
  });
}

export async function coldOpen(t) {
  const [computer, relay] = [new Computer(t), await startDelay(t, await startRelay(t, { tls: true }))];
  const phone = await pairPhone(computer, { relay });
  await phone.context.addInitScript(noteFirstCard);
  const devtools = await phone.context.newCDPSession(phone.page);

  async function open(roundTrip) {
    await phone.page.goto('about:blank');
    await devtools.send('Network.clearBrowserCache');
    relay.roundTrip = 0;
    relay.dropConnections();
    const hook = computer.hook(PERMISSION);
    await until(async () => (await computer.json(['status'])).waiting.length > 0, 'the hook to wait');
    relay.roundTrip = roundTrip;
    await phone.page.goto(relay.url, { waitUntil: 'commit' });
    const took = await phone.page.evaluate(() => window.cardAt);
    await phone.tap('Allow');
    await hook.succeeded();
    await phone.page.locator('.card[data-state=sending]').waitFor({ state: 'detached' });
    return took;
  }
  const samples = await interleave(7, { loopback: () => open(0), '20 ms added': () => open(20) });
  return Object.entries(samples).map(([network, times]) =>
    budget(`App: cold open to card, ${network}`, ms(median(times)), '1 s', median(times) <= 1000));
}
