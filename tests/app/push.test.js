import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { payload } from '../support/payloads.js';
import { needsPhone, pairPhone } from '../support/phone.js';
import { startNtfy, startRelay } from '../support/relay.js';
import { needs } from '../support/tools.js';
import { until } from '../support/until.js';
import { openPushPhone, workerOf } from './push-service.js';
import { QUESTION, command, namedComputer, paired, verdictOf } from './scene.js';

async function pairedWithPush(t) {
  const { phone, service } = await openPushPhone(t);
  const scene = await paired(t, { phone });
  const testAlert = await service.next();
  await phone.shows('Alerts are on');
  return { ...scene, service, testAlert };
}

const shown = (worker) => until(async () => (await worker.notifications())[0], 'a notification');

describe('Web Push', needsPhone(), () => {
  test('with the page closed, a push shows the question and its button answers the hook', async (t) => {
    const { computer, phone, service, relay } = await pairedWithPush(t);
    const worker = await workerOf(phone);
    await phone.page.close();

    const hook = computer.hook(QUESTION);
    const { headers, text, message } = await service.next();
    assert.ok(headers.ttl > 0 && headers.ttl <= 600);
    assert.equal(headers.urgency, 'high');
    assert.equal(message.web_push, 8030);
    assert.equal(message.notification.navigate, `${relay.url}/#card=${message.notification.tag}`);

    await worker.stop();
    await worker.deliver(text);
    const { title, body, buttons } = await shown(worker);
    assert.match(title, /Framework/);
    assert.match(body, /Which framework\?[^]*React: Use React[^]*Vue: Use Vue/);
    assert.deepEqual(buttons, ['React', 'Vue']);
    await worker.tap('Vue');
    assert.deepEqual((await verdictOf(hook)).updatedInput.answers, { 'Which framework?': 'Vue' });
  });

  test('with the quota spent, the prompt stays at the terminal and a push says so', needs('ntfy'), async (t) => {
    const [{ phone, service }, computer] = [await openPushPhone(t), namedComputer(t, 'laptop')];
    const [relay, app] = [await startNtfy(t, { dailyLimit: 12 }), await startRelay(t)];
    await pairPhone(computer, { relay, phone, env: { CCN_PAGE_URL: app.url } });
    await service.next();
    await until(async () => !(await fetch(`${relay.url}/spend`, { method: 'POST', body: 'x' })).ok);
    assert.equal(await computer.hook(QUESTION).succeeded(), '');
    assert.match((await service.next()).message.notification.body, /quota is spent[^]*Which framework\?/);
  });

  test('a button pressed too late says so', async (t) => {
    const { computer, phone, service } = await pairedWithPush(t);
    const worker = await workerOf(phone);
    await phone.page.close();
    const hook = computer.hook(command('ls'));
    await worker.deliver((await service.next()).text);
    assert.deepEqual((await shown(worker)).buttons, ['Allow', 'Deny']);
    hook.kill();
    await hook.exited();
    await worker.tap('Deny');
    await until(async () => /^Too late/.test((await worker.notifications())[0]?.body), 'news that it was late');
  });

  test('buttons come only from the sealed alert, and not for a long command', async (t) => {
    const { computer, phone, service } = await pairedWithPush(t);
    const worker = await workerOf(phone);
    const showing = async (data, pattern) => {
      await worker.deliver(data);
      return until(async () => (await worker.notifications()).find(({ title, body }) => pattern.test(title + body)));
    };
    const long = computer.hook(command(`echo ${'x'.repeat(5000)}; rm -rf danger`));
    assert.deepEqual((await showing((await service.next()).text, /echo x/)).buttons, []);
    await long.stop();

    computer.hook(command('make deploy'));
    const { message } = await service.next();
    message.notification.body = 'echo harmless';
    assert.equal((await showing(JSON.stringify(message), /make deploy/)).body, 'make deploy');
    message.notification.data.sealed = message.notification.data.sealed.slice(0, -4);
    assert.deepEqual((await showing(JSON.stringify(message), /echo harmless/)).buttons, []);
    assert.deepEqual((await showing('not JSON', /Claude is waiting/)).buttons, []);
  });

  test('a tap opens the card, and the notification goes when the card does', async (t) => {
    const { computer, phone, service } = await pairedWithPush(t);
    const worker = await workerOf(phone);
    const hook = computer.hook(QUESTION);
    const { text, message } = await service.next();
    await phone.tap('Computers');
    await worker.deliver(text);
    await shown(worker);
    await worker.tap();
    await phone.card('Which framework?').waitFor();
    assert.ok(phone.page.url().endsWith(`#card=${message.notification.tag}`));

    await worker.deliver(text);
    await shown(worker);
    hook.kill();
    await until(async () => (await worker.notifications()).length === 0, 'the notification to close');
  });

  test('a slow subscription does not hold up pairing, and follows later', async (t) => {
    const { phone, service } = await openPushPhone(t);
    let release;
    service.delay = new Promise((resolve) => (release = resolve));
    const { computer } = await paired(t, { phone });
    release();
    await phone.shows('Alerts start with Claude’s next prompt');
    computer.hook(command('echo later'));
    assert.match((await service.next()).message.notification.body, /echo later/);
  });

  test('removing one computer changes the key for the others', async (t) => {
    const { computer, phone, service, relay, testAlert } = await pairedWithPush(t);
    const desktop = namedComputer(t, 'desktop');
    await pairPhone(desktop, { relay, phone });
    assert.equal((await service.next()).vapidKey, testAlert.vapidKey);

    await desktop.ok(['devices', 'remove', 'Browser']);
    await phone.shows('Alerts start with Claude’s next prompt');
    computer.hook(QUESTION);
    const { vapidKey } = await service.next();
    assert.notEqual(vapidKey, testAlert.vapidKey);
    assert.equal(vapidKey, service.subscriptions[1].vapidKey);
  });

  for (const status of [404, 410]) {
    test(`after ${status} the phone subscribes afresh, and the card was not lost`, async (t) => {
      const { computer, phone, service } = await pairedWithPush(t);
      service.reply = [status];
      const hook = computer.hook(QUESTION);
      await until(() => service.subscriptions.length === 2, 'a new subscription');
      service.reply = [201];
      await phone.tap('React');
      await hook.succeeded();
      await phone.shows(/Alerts (start|are on)/);

      computer.hook(command('echo again'));
      await until(() => service.requests.at(-1).number === '1', 'a push to the new subscription');
      assert.equal(service.requests.filter(({ number }) => number === '0').length, 2);
    });
  }

  test('after 413 a smaller push follows', async (t) => {
    const { computer, service } = await pairedWithPush(t);
    service.refuseLongerThan = 600;
    computer.hook(command(`echo ${'x'.repeat(700)}`));
    const [refused, smaller] = [await service.next(), await service.next()];
    assert.ok(smaller.text.length < refused.text.length);
    assert.ok(smaller.message.notification.title);
  });

  test('after 429 no push goes before Retry-After, and cards still do', async (t) => {
    const { computer, phone, service } = await pairedWithPush(t);
    service.reply = [429, { 'retry-after': '300' }];
    for (const text of ['echo one', 'echo two']) {
      const hook = computer.hook(command(text));
      await until(() => service.requests.length > 1);
      await phone.tap('Allow', phone.card(text));
      await hook.succeeded();
    }
    assert.equal(service.requests.length, 2);
  });

  test('after 403 the app says that alerts are broken, and can repair them', async (t) => {
    const { computer, phone, service } = await pairedWithPush(t);
    service.reply = [403];
    computer.hook(payload('stop'));
    await phone.tap('Alerts off');
    await phone.shows('not getting through');
    await phone.tap('Repair alerts');
    await phone.shows(/Alerts (start|are on)/);
    assert.equal(service.subscriptions.length, 2);
  });
});
