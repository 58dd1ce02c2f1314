import assert from 'node:assert/strict';
import { appendFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Computer } from '../support/computer.js';
import { serveFolder } from '../support/http.js';
import { Phone, needsPhone } from '../support/phone.js';
import { until } from '../support/until.js';
import { QUESTION, paired } from './scene.js';

const installed = ({ page }) => page.evaluate(() => navigator.serviceWorker.ready.then(() => true));

describe('the installed app', needsPhone(), () => {
  test('opens with no network, on the cards that it had', async (t) => {
    const { computer, phone, relay } = await paired(t);
    computer.hook(QUESTION);
    await phone.reaches('open');
    await installed(phone);
    await relay.process.stop();
    await phone.page.goto('about:blank');
    await phone.page.goto(relay.url);
    await phone.card('Which framework?').waitFor();
    t.diagnostic(`a saved card ${Math.round(await phone.page.evaluate(() => performance.now()))} ms after opening`);
    await phone.shows('Cannot reach');
  });

  test('is installable, and takes an update only when it is whole', async (t) => {
    const computer = new Computer(t);
    const site = join(computer.home, 'site');
    await computer.ok(['page', join(site, 'ccn')]);
    const phone = await Phone.open(t);
    const { page, context } = phone;
    await page.goto(`${await serveFolder(t, site)}/ccn/`);
    await installed(phone);
    const devtools = await context.newCDPSession(page);
    assert.deepEqual((await devtools.send('Page.getInstallabilityErrors')).installabilityErrors, []);

    const launch = async () => {
      await page.reload();
      await phone.shows('Show a code');
      return page.evaluate(() => self.updated ?? []);
    };
    for (const name of ['view/dom.js', 'main.js']) {
      appendFileSync(join(site, 'ccn', name), `(self.updated ??= []).push('${name}');`);
    }
    const [stylesheet, aside] = [join(site, 'ccn/style.css'), join(site, 'aside')];
    renameSync(stylesheet, aside);
    const failedUpdate = context.waitForEvent('response', (response) => response.url().endsWith('style.css')
      && response.status() === 404);
    assert.deepEqual(await launch(), []);
    await failedUpdate;
    assert.deepEqual(await launch(), []);

    renameSync(aside, stylesheet);
    await launch();
    const first = await until(async () => {
      const updated = await launch();
      return updated.length > 0 && updated;
    }, 'the update');
    assert.deepEqual(first, ['view/dom.js', 'main.js']);
    assert.equal((await page.evaluate(() => caches.keys())).length, 1);
  });
});
