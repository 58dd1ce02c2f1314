import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Client, needsClient } from '../support/client.js';
import { scratchFolder } from '../support/cleanup.js';
import { Computer } from '../support/computer.js';
import { serveFolder } from '../support/http.js';
import { ask, call } from '../support/model.js';
import { CCN } from '../support/paths.js';
import { pairPhone } from '../support/phone.js';
import { startNtfy, startRelay } from '../support/relay.js';
import { needsStatic, packageRelease } from '../support/release.js';
import { needs } from '../support/tools.js';
import { answerFromPhone, startScene, submitAndLeave } from './scene.js';

const ROUTES = { PermissionRequest: [], PreToolUse: ['--pre-tool-use'] };
const ONE_LINERS = {
  dash: (url) => `curl -fsSL ${url} | dash`,
  bash: (url) => `curl -fsSL ${url} | bash`,
  // As on Alpine, with no other program on the PATH.
  busybox: (url) => `busybox --install -s "$TMPDIR" && PATH=$TMPDIR && wget -qO- ${url} | sh`,
};

describe("the real client's question is answered from the browser", needsClient('chromium'), () => {
  for (const [route, setup] of Object.entries(ROUTES)) {
    test(`through ${route} and the built-in relay over HTTPS`, async (t) => {
      const scene = await startScene(t, { setup, pairing: { args: ['--local', '--host', '127.0.0.1'] } });
      assert.match(scene.phone.page.url(), /^https:/);
      await answerFromPhone(scene);
    });

    test(`through ${route} and ntfy, with the app from \`ccn page\``, needs('ntfy'), async (t) => {
      const computer = new Computer(t);
      const site = join(computer.root, 'site');
      await computer.ok(['page', site]);
      const page = await serveFolder(t, site);
      const pairing = { relay: await startNtfy(t, { batching: true }), env: { CCN_PAGE_URL: page } };
      const scene = await startScene(t, { computer, setup, pairing });
      assert.ok(scene.phone.page.url().startsWith(page));
      await answerFromPhone(scene);
    });
  }

  test('with several questions: a multi-select, own words and a skip', async (t) => {
    const { client, phone } = await startScene(t);
    const questionOf = (...parts) => ask(...parts)[0].input.questions[0];
    const questions = [
      { ...questionOf('Which features?', 'Auth', 'Search, fuzzy', 'Export'), multiSelect: true },
      questionOf('Which database?', 'Postgres', 'SQLite'),
      questionOf('Which layout?', 'Grid', 'List'),
    ];
    await submitAndLeave(client, call('AskUserQuestion', { questions }));
    await phone.tick('Auth');
    await phone.tick('Search, fuzzy');
    await phone.card().locator('textarea:visible').nth(1).fill('DuckDB, città 🦆');
    await phone.tap('Send');

    const answers = await client.model.reads('DuckDB, città 🦆');
    assert.match(answers, /Which features\?"="Auth, \\?"Search, fuzzy/);
    assert.match(answers, /skipped question 3/);
  });

  test('inside a tmux that nobody is attached to', async (t) => {
    const { client, phone } = await startScene(t, { inTmux: true });
    client.model.script(ask('Which framework?', 'React', 'Vue'));
    await client.submit('typed by a script');
    await phone.tap('Vue');
    await client.model.reads('"Which framework?"="Vue"');
  });

  test('through portable entries', async (t) => {
    const computer = new Computer(t);
    computer.fakeProgram('ccn', `exec ${CCN} "$@"`);
    await answerFromPhone(await startScene(t, { computer, setup: ['--portable'] }));
  });

  for (const [shell, oneLiner] of Object.entries(ONE_LINERS)) {
    test(`after install.sh is piped into ${shell}`, needsStatic('curl', shell), async (t) => {
      const folder = scratchFolder(t);
      const url = await serveFolder(t, folder);
      packageRelease(t, { url, folder });
      const computer = new Computer(t);
      computer.binary = join(computer.home, '.local/bin/ccn');
      await computer.spawn('sh', ['-c', oneLiner(`${url}/install.sh`)]).succeeded();
      const phone = await pairPhone(computer, { relay: await startRelay(t) });
      await answerFromPhone({ phone, client: await Client.start(computer) });
    });
  }
});
