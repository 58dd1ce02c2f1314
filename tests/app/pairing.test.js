import assert from 'node:assert/strict';
import { createECDH } from 'node:crypto';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { base64, deriveChannel, hash, utf8 } from '../../src/app/protocol/crypto.js';
import { opener, parse, seal } from '../../src/app/protocol/envelope.js';
import { poll } from '../../src/app/protocol/relay.js';
import { Computer, decisionOf } from '../support/computer.js';
import { serveFolder } from '../support/http.js';
import { startPairing } from '../support/pairing.js';
import { Phone, needsPhone, pairPhone } from '../support/phone.js';
import { startNtfy, startRelay } from '../support/relay.js';
import { needs } from '../support/tools.js';
import { until } from '../support/until.js';
import { QUESTION, namedComputer, paired, storedComputers, verdictOf } from './scene.js';

const IPHONE = 'Mozilla/5.0 (iPhone; CPU iPhone OS 18_4 like Mac OS X) AppleWebKit/605.1.15 Version/18.4 Safari/604.1';

async function answersAQuestion(computer, phone) {
  const hook = computer.hook(QUESTION);
  await phone.tap('React');
  assert.deepEqual((await verdictOf(hook)).updatedInput.answers, { 'Which framework?': 'React' });
  await phone.reaches('taken');
}

async function assertNothingStored(phone, computer) {
  assert.equal(await storedComputers(phone), 0);
  assert.doesNotMatch(JSON.stringify(await computer.json(['devices'])), /"name"/);
}

describe('pairing by link', needsPhone(), () => {
  test('through the built-in relay, over HTTPS with its own certificate', async (t) => {
    const computer = new Computer(t);
    const phone = await pairPhone(computer, { args: ['--local', '--host', '127.0.0.1'], name: 'Pocket' });
    assert.match(phone.page.url(), /^https:\/\/127\.0\.0\.1:\d+\/#inbox$/);
    assert.match(await computer.ok(['devices']), /Pocket/);
    await phone.shows(/cannot get alerts|are blocked/);
    await answersAQuestion(computer, phone);
  });

  test('through ntfy with a token and batching, from `ccn page` under a sub-path', needs('ntfy'), async (t) => {
    const relay = await startNtfy(t, { token: true, batching: true });
    const computer = new Computer(t);
    await computer.ok(['page', join(computer.home, 'site/ccn')]);
    const host = await serveFolder(t, join(computer.home, 'site'));
    const phone = await pairPhone(computer, { relay, env: { CCN_PAGE_URL: `${host}/ccn/` } });
    assert.equal(phone.page.url(), `${host}/ccn/#inbox`);
    await answersAQuestion(computer, phone);
  });

  test('the phone asks first, wipes the secret, and keeps keys that cannot be exported', async (t) => {
    const computer = namedComputer(t, 'laptop <b>');
    const { link, pairing } = await startPairing(computer, { relay: await startRelay(t) });
    const phone = await Phone.open(t);
    await phone.page.goto(link);
    await phone.shows('Pair with laptop <b>?');
    assert.doesNotMatch(phone.page.url(), /s=/);
    await assertNothingStored(phone, computer);
    await phone.tap('Pair');
    await phone.shows('Paired with laptop <b>');
    await pairing.succeeded();
    const extractable = await phone.page.evaluate(async () => {
      const [{ keys, signingKey }] = (await import('./model/store.js')).computers.all();
      return [keys.down, keys.up, signingKey].map((key) => key.extractable);
    });
    assert.deepEqual(extractable, [false, false, false]);

    const latecomer = await Phone.open(t);
    await latecomer.page.goto(link);
    await latecomer.tap('Pair');
    await latecomer.shows('This link was already used');
    assert.equal(await storedComputers(latecomer), 0);
  });

  test('a link that nobody waits behind is said to have expired', async (t) => {
    const { link, pairing } = await startPairing(new Computer(t), { relay: await startRelay(t) });
    pairing.kill('SIGKILL');
    const phone = await Phone.open(t);
    await phone.page.goto(link);
    await phone.tap('Pair');
    await phone.shows('This link has expired');
  });

  test('an iPhone is told to install first, and ntfy.sh is offered only by an app with no relay', async (t) => {
    const computer = new Computer(t);
    await computer.ok(['page', join(computer.home, 'site')]);
    const phone = await Phone.open(t, { userAgent: IPHONE });
    await phone.context.addInitScript(() => Object.defineProperty(navigator, 'maxTouchPoints', { value: 5 }));
    await phone.page.goto(await serveFolder(t, join(computer.home, 'site')));
    await phone.shows('Add to Home Screen');
    await until(async () => (await phone.page.getByLabel('Relay').inputValue()) === 'https://ntfy.sh');
    assert.equal(await phone.page.getByLabel('Name of this phone').inputValue(), 'iPhone');
  });
});

describe('pairing by six digits', needsPhone(), () => {
  async function showCode(t, relay) {
    const phone = await Phone.open(t);
    await phone.page.goto(relay.url);
    await phone.tap('Show a code');
    return { phone, code: await phone.page.locator('[data-code]').innerText() };
  }
  const checkOn = (phone) => phone.page.locator('[data-check]').innerText();

  test('succeeds, with the relay that serves the app as the default', async (t) => {
    const [relay, computer] = [await startRelay(t), new Computer(t)];
    const { phone, code } = await showCode(t, relay);
    await phone.shows(`ccn pair ${code} --relay ${relay.url}`);
    const pairing = computer.start(['pair', code, '--relay', relay.url]);
    pairing.write(`${await checkOn(phone)}\n`);
    await phone.shows('only once your own terminal says that it accepts them');
    await assertNothingStored(phone, computer);
    await phone.tap('Confirm');
    await pairing.succeeded();
    await answersAQuestion(computer, phone);
  });

  test('a wrong check fails though the phone confirms, and the code gives no second attempt', async (t) => {
    const [relay, computer] = [await startRelay(t), new Computer(t)];
    const { phone, code } = await showCode(t, relay);
    const pairing = computer.start(['pair', code, '--relay', relay.url]);
    const check = await checkOn(phone);
    await phone.tap('Confirm');
    pairing.write(`${String((Number(check) + 1) % 1e6).padStart(6, '0')}\n`);
    assert.equal((await pairing.exited()).code, 1);
    await phone.shows('The computer stopped pairing');

    const second = await computer.run(['pair', code, '--relay', relay.url], { input: `${check}\n` });
    assert.equal(second.code, 1);
    assert.match(second.stderr, /used/);
    await assertNothingStored(phone, computer);
  });

  test('a relay that swaps the keys is caught by the check', async (t) => {
    // Each side has a relay of its own, and the test stands between them, knowing the code.
    const [phoneSide, computerSide, computer] = [await startRelay(t), await startRelay(t), new Computer(t)];
    const { phone, code } = await showCode(t, phoneSide);
    const { keys, topics } = await deriveChannel(utf8(code));
    const post = async (relay, direction, json) => {
      const [body] = await seal(keys[direction], direction, utf8(json));
      await fetch(`${relay.url}/${topics.meeting}`, { method: 'POST', body });
    };
    const read = (relay, direction, type) => until(async () => {
      const open = opener(keys[direction], direction);
      const events = await poll(relay, [topics.meeting], 'all');
      return (await Promise.all(events.map(({ message }) => open(message)))).map(parse).find((m) => m.type === type);
    }, `a ${type}`);
    const key = createECDH('prime256v1').generateKeys('base64url');
    const hello = JSON.stringify({ type: 'hello', key, signing_key: key, name: 'Browser' });

    const pairing = computer.start(['pair', code, '--relay', computerSide.url]);
    await post(computerSide, 'up', JSON.stringify({ type: 'commit', hash: base64(await hash(utf8(hello))) }));
    const [commit, offer] = [await read(phoneSide, 'up', 'commit'), await read(computerSide, 'down', 'offer')];
    await post(phoneSide, 'down', JSON.stringify({ ...offer, commit: commit.hash, key }));
    await post(computerSide, 'up', hello);
    pairing.write(`${await checkOn(phone)}\n`);

    const { code: exitCode, stderr } = await pairing.exited();
    assert.equal(exitCode, 1);
    assert.match(stderr, /check digits/);
    await phone.tap('Cancel');
    await assertNothingStored(phone, computer);
  });
});

describe('removal', needsPhone(), () => {
  test('by the computer: the phone is told, and forgets it', async (t) => {
    const { computer, phone } = await paired(t);
    await computer.ok(['devices', 'remove', 'Browser']);
    await phone.shows('laptop removed this phone');
    await assertNothingStored(phone, computer);
  });

  test('by the phone: the next prompt is not held', async (t) => {
    const { computer, phone } = await paired(t);
    await phone.tap('Computers');
    await phone.page.getByRole('link', { name: 'laptop' }).tap();
    await phone.tap('Remove this computer');
    await phone.tap('Remove');
    await phone.shows('Removed laptop');
    assert.equal(await decisionOf(computer.hook(QUESTION)), null);
    await assertNothingStored(phone, computer);
  });
});
