// Makes docs/images/app.png: the app, showing cards that the built binary sent. Run `node scripts/screenshots.js`.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openPushPhone } from '../tests/app/push-service.js';
import { paired } from '../tests/app/scene.js';
import { ROOT } from '../tests/support/paths.js';
import { payload } from '../tests/support/payloads.js';
import { Phone } from '../tests/support/phone.js';

const SCREEN = { width: 360, height: 690 };
const GAP = 20;

const question = {
  header: 'Storage',
  question: 'Where should shopping carts be kept?',
  multiSelect: false,
  options: [
    { label: 'Postgres', description: 'Durable, and already in the stack' },
    { label: 'Redis', description: 'Faster, but a cart can be evicted' },
    { label: 'A cookie', description: 'No state on the server' },
  ],
};
const edit = {
  file_path: 'src/cart.js',
  old_string: 'function total(cart) {\n  return sum(cart.items);\n}',
  new_string: 'function total(cart) {\n  const net = sum(cart.items);\n  return net - discount(cart);\n}',
};
const summary = 'Carts now live in Postgres, and discounts apply at checkout. All **42 tests** pass.';

const SCENES = [
  ['light', 'Postgres', payload('permission_request.question_single', { tool_input: { questions: [question] } })],
  ['dark', 'Allow', payload('permission_request.edit', { tool_input: edit })],
  ['light', 'Dismiss', payload('stop', { last_assistant_message: summary })],
];

test('docs/images/app.png', async (t) => {
  const { phone } = await openPushPhone(t, { viewport: SCREEN, deviceScaleFactor: 1.5 });
  const { computer } = await paired(t, { phone });
  // Phones have fonts like Inter. A Linux desktop's default is much wider.
  await phone.page.evaluate(() => (document.body.style.fontFamily = 'Inter, system-ui'));
  const cwd = join(computer.home, 'shop');
  mkdirSync(join(cwd, '.git'), { recursive: true });
  writeFileSync(join(cwd, '.git/HEAD'), 'ref: refs/heads/checkout\n');

  const screens = [];
  for (const [colorScheme, button, event] of SCENES) {
    await phone.page.emulateMedia({ colorScheme });
    const hook = computer.hook({ ...event, cwd });
    await phone.card().waitFor();
    screens.push(await phone.page.screenshot({ animations: 'disabled' }));
    await phone.tap(button);
    await hook.succeeded();
    await phone.page.locator('.card').waitFor({ state: 'detached' });
  }

  const viewport = { width: screens.length * (SCREEN.width + GAP), height: SCREEN.height + GAP };
  const { page } = await Phone.open(t, { viewport, deviceScaleFactor: 1.5, isMobile: false });
  const style = `width: ${SCREEN.width}px; margin: ${GAP / 2}px; border-radius: 26px; outline: 4px solid #3a3a43`;
  const images = screens.map((png) => `<img style="${style}" src="data:image/png;base64,${png.toString('base64')}">`);
  await page.setContent(`<body style="margin: 0; display: flex">${images.join('')}`);
  await page.screenshot({ path: join(ROOT, 'docs/images/app.png'), omitBackground: true });
});
