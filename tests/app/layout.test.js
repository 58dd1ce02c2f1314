// Every screen on the narrowest phone, in both colour schemes.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startPairing } from '../support/pairing.js';
import { payload } from '../support/payloads.js';
import { Phone, needsPhone } from '../support/phone.js';
import { startRelay } from '../support/relay.js';
import { QUESTION, command, namedComputer } from './scene.js';

const CONTROL_ROLES = ['button', 'link', 'textbox', 'checkbox', 'radio', 'switch', 'combobox', 'spinbutton'];

/** Runs in the page. */
function findFaults() {
  for (const animation of document.getAnimations()) animation.cancel();
  const faults = [];
  const report = (fault, { localName, textContent }) => faults.push([fault, localName, textContent.slice(0, 30)]);
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const luminance = (...layers) => {
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((byte) => (byte > 10 ? ((byte / 255 + 0.055) / 1.055) ** 2.4 : byte / 255 / 12.92));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const backgrounds = (element) =>
    (element ? [...backgrounds(element.parentElement), getComputedStyle(element).backgroundColor] : []);

  if (document.documentElement.scrollWidth > 320) faults.push('the page scrolls sideways');
  for (const element of document.body.querySelectorAll('*')) {
    if (!element.checkVisibility()) continue;
    if (element.getBoundingClientRect().right > 320 && !element.closest('.table')) report('off the screen', element);
    if (element.matches('button, a:not(.markdown a), summary, input, select, textarea')) {
      const { width, height } = (element.closest('label') ?? element).getBoundingClientRect();
      if (Math.min(width, height) < 43.9) report('under 44 px', element);
    }
    if ([...element.childNodes].some((node) => node instanceof Text && node.data.trim())) {
      const ratio = luminance(getComputedStyle(element).color) / luminance(...backgrounds(element));
      if (Math.max(ratio, 1 / ratio) < 4.5) report('contrast under 4.5', element);
    }
  }
  return faults;
}

test('every screen fits 320 px, with large targets, contrast and labels', needsPhone(), async (t) => {
  const [relay, computer] = [await startRelay(t), namedComputer(t, `build-host-${'0'.repeat(40)}`)];
  const phone = await Phone.open(t, { viewport: { width: 320, height: 568 } });
  const devtools = await phone.context.newCDPSession(phone.page);
  const check = async (screen, text) => {
    await phone.shows(text);
    for (const colorScheme of ['light', 'dark']) {
      await phone.page.emulateMedia({ colorScheme });
      assert.deepEqual(await phone.page.evaluate(findFaults), [], `${screen}, ${colorScheme}`);
    }
    const { nodes } = await devtools.send('Accessibility.getFullAXTree');
    const controls = nodes.filter(({ role, ignored }) => !ignored && CONTROL_ROLES.includes(role.value));
    assert.ok(controls.length > 0);
    assert.deepEqual(controls.filter(({ name }) => !name.value).map(({ role }) => role.value), [], screen);
    assert.equal(await phone.page.getByRole('heading', { level: 1 }).count(), 1, screen);
  };

  await phone.page.goto(relay.url);
  await check('welcome', 'Show a code');
  await phone.tap('Show a code');
  await check('code', 'Type this on your computer');
  const { link, pairing } = await startPairing(computer, { relay });
  await phone.page.goto(link);
  await check('link', 'Pair with');
  await phone.tap('Pair');
  await pairing.succeeded();
  await check('paired', 'Paired with');

  const plan = `# Plan\n| ${'wide | '.repeat(20)}\n|-|\n| 1 |\n\n- https://localhost/${'a'.repeat(200)}\n> \`quoted\``;
  const events = [
    QUESTION,
    command(`echo ${'x'.repeat(300)}\u200b`),
    payload('permission_request.exit_plan_mode', { tool_input: { plan } }),
    ...['permission_request.question_preview.stream_host', 'permission_request.edit', 'stop', 'stop_failure']
      .map((name) => payload(name, { session_id: name })),
  ];
  for (const event of events) computer.hook(event);
  for (const text of ['echo x', 'wide', '<Grid />', '+new', 'First answer', 'Claude stopped']) await phone.shows(text);
  await phone.tap('React');
  await check('cards', 'Confirmed');
  await phone.page.locator('summary').first().tap();
  await check('history', 'Earlier');

  await phone.tap('Computers');
  await check('computers', 'Add a computer');
  await phone.page.locator('a.row').tap();
  await phone.page.getByRole('switch', { name: 'Quiet hours' }).tap();
  await phone.tap('Remove this computer');
  await check('settings', 'Save');
});
