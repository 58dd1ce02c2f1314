import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { needsPhone } from '../support/phone.js';
import { startRelay } from '../support/relay.js';
import { Computer } from '../support/computer.js';
import { until } from '../support/until.js';
import { openPushPhone } from './push-service.js';
import { QUESTION, command, paired, verdictOf } from './scene.js';

const PENDING = 'Pending, until the computer confirms it';

async function openSettings(phone) {
  await phone.tap('Computers');
  await phone.page.locator('a.row').tap();
}

const row = (phone, key) => phone.page.locator(`[data-key=${key}]`);
const setting = async (computer, key) => (await computer.ok(['config', 'get', key])).trim();

/** Waits until the relay has the phone's latest change. */
const changeSent = (phone) => until(() => phone.page.evaluate(async () =>
  (await import('./model/store.js')).computers.all()[0].changeEvent));

/** Makes the computer read the phone's changes, as it does before any alert. */
async function pickUp(computer, phone) {
  await phone.shows(PENDING);
  await changeSent(phone);
  const hook = computer.hook(command('true'));
  await phone.page.getByText(PENDING).first().waitFor({ state: 'detached' });
  await hook.stop();
}

function countTones() {
  self.tones = 0;
  OscillatorNode.prototype.start = () => self.tones++;
  OscillatorNode.prototype.stop = () => {};
}

describe('settings from the phone', needsPhone(), () => {
  test('quiet hours silence the next alert, and the card is still answerable', async (t) => {
    const { phone, service } = await openPushPhone(t);
    await phone.context.addInitScript(countTones);
    const { computer } = await paired(t, { phone, computer: new Computer(t, { env: { TZ: 'UTC' } }) });
    await service.next();
    const loud = computer.hook(command('true'));
    await service.next();
    await until(() => phone.page.evaluate(() => self.tones), 'a chime');
    await loud.stop();
    await phone.hasNoCard();

    const hour = (offset) => `${String((new Date().getUTCHours() + offset + 24) % 24).padStart(2, '0')}:00`;
    await openSettings(phone);
    await phone.page.getByRole('switch', { name: 'Quiet hours' }).tap();
    await phone.type('Quiet hours from', hour(-2));
    await phone.type('Quiet hours until', hour(2));
    await phone.tap('Save');
    await phone.shows(PENDING);
    await changeSent(phone);
    await phone.page.reload();
    await phone.tap('Inbox');

    const hook = computer.hook(QUESTION);
    await phone.tap('Vue');
    assert.equal((await verdictOf(hook)).behavior, 'allow');
    await phone.reaches('taken');
    assert.equal(service.requests.length, 2);
    assert.equal(await phone.page.evaluate(() => self.tones), 0);
    assert.match(await computer.ok(['config', 'show']), new RegExp(`quiet_hours.*${hour(-2)}-${hour(2)}.*phone`));
    await openSettings(phone);
    await row(phone, 'quiet_hours').getByText('Set from a phone').waitFor();
  });

  test('each kind of setting reaches the computer, and can be given back', async (t) => {
    const computer = new Computer(t, { env: { CCN_KEEP_AWAKE: 'off' } });
    const { phone } = await paired(t, { computer });
    await openSettings(phone);
    assert.ok(await row(phone, 'keep_awake').getByRole('switch').isDisabled());
    assert.equal(await row(phone, 'relay_url').count(), 0);

    const enter = async (key, text) => {
      await row(phone, key).locator('input').fill(text);
      await phone.page.keyboard.press('Enter');
    };
    await row(phone, 'follow_up').getByRole('switch').tap();
    await row(phone, 'presence').getByRole('combobox').selectOption('away');
    await row(phone, 'do_not_disturb').getByRole('combobox').selectOption('2h');
    await enter('presence_threshold_seconds', '5');
    await enter('hold_ceiling_seconds', '1200');
    await enter('computer_name', 'Büro');
    await until(async () => (await phone.page.getByText(PENDING).count()) === 5);
    await pickUp(computer, phone);

    const keys = ['follow_up', 'presence', 'presence_threshold_seconds', 'hold_ceiling_seconds', 'computer_name'];
    const values = await Promise.all(keys.map((key) => setting(computer, key)));
    assert.deepEqual(values, ['off', 'away', '30', '1200', 'Büro']);
    assert.match(await setting(computer, 'do_not_disturb'), /^until /);
    await phone.page.getByRole('heading', { name: 'Büro' }).waitFor();

    await phone.tap('Reset', row(phone, 'hold_ceiling_seconds'));
    await pickUp(computer, phone);
    assert.equal(await setting(computer, 'hold_ceiling_seconds'), '600');
  });

  test('a change that the relay forgot is sent again', async (t) => {
    const { computer, phone, relay } = await paired(t);
    await openSettings(phone);
    await row(phone, 'follow_up').getByRole('switch').tap();
    await phone.shows(PENDING);
    const first = await changeSent(phone);
    await relay.process.stop();
    await startRelay(t, { port: relay.port });
    await until(async () => (await changeSent(phone)) !== first, 'the change to be sent again');
    await pickUp(computer, phone);
    assert.equal(await setting(computer, 'follow_up'), 'off');
  });

  test('a replayed change is refused, and so is one to relay_url', async (t) => {
    const { computer, phone } = await paired(t);
    await openSettings(phone);
    const followUps = row(phone, 'follow_up').getByRole('switch');
    const published = phone.page.waitForRequest((request) => request.method() === 'POST');
    await followUps.tap();
    await pickUp(computer, phone);
    assert.equal(await setting(computer, 'follow_up'), 'off');
    await followUps.tap();
    await pickUp(computer, phone);

    const original = await published;
    assert.ok((await fetch(original.url(), { method: 'POST', body: original.postData() })).ok);
    await phone.page.evaluate(async () => {
      const [{ id }] = (await import('./model/store.js')).computers.all();
      const { changeSetting } = await import('./model/changes.js');
      await changeSetting(id, 'relay_url', 'http://127.0.0.1:9');
      await changeSetting(id, 'notify_on_error', 'off');
    });
    await pickUp(computer, phone);
    const keys = ['follow_up', 'relay_url', 'notify_on_error'];
    const values = await Promise.all(keys.map((key) => setting(computer, key)));
    assert.deepEqual(values, ['on', '', 'off']);
  });
});
