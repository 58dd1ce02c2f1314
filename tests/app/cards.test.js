import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { decisionOf } from '../support/computer.js';
import { payload } from '../support/payloads.js';
import { needsPhone } from '../support/phone.js';
import { until } from '../support/until.js';
import { QUESTION, command, paired, verdictOf } from './scene.js';

const answersOf = async (hook) => (await verdictOf(hook)).updatedInput.answers;

describe('cards', needsPhone(), () => {
  test('questions', async (t) => {
    const { computer, phone } = await paired(t);

    await t.test('a lone question takes one tap, and names where it comes from', async () => {
      const hook = computer.hook(QUESTION);
      await phone.shows(/^(10|9) min left$/);
      assert.match(await phone.card().innerText(), /laptop · project[^]*Which framework\?[^]*React\s+Use React/);
      await phone.page.getByRole('button', { name: /^Vue/ }).tap();
      assert.deepEqual(await answersOf(hook), { 'Which framework?': 'Vue' });
      await phone.shows('Confirmed: Vue');
      await phone.page.getByRole('region', { name: 'Earlier' }).getByText('Which framework?').waitFor();
    });

    await t.test('own words, a choice with a note, and a skip', async () => {
      const own = computer.hook(QUESTION);
      await phone.type('Your own words', 'Svelte, per favore 🙏');
      await phone.tap('Send');
      assert.deepEqual(await answersOf(own), { 'Which framework?': 'Svelte, per favore 🙏' });

      const noted = computer.hook(QUESTION);
      await phone.type('Your own words', 'with hooks');
      await phone.tap('React');
      assert.match(JSON.stringify(await verdictOf(noted)), /"Which framework\?":"React.*with hooks/);

      const skipped = computer.hook(QUESTION);
      await phone.tap('Skip');
      assert.deepEqual(await answersOf(skipped), { 'Which framework?': '[No preference]' });
    });

    await t.test('a form of several, whose draft outlives other cards and a reload', async () => {
      const hook = computer.hook(payload('permission_request.question_preview.stream_host'));
      await phone.shows('<Grid />');
      assert.ok(await phone.card().getByRole('button', { name: 'Send' }).isDisabled());
      for (const label of ['Vue', 'Auth', 'Export', 'Grid']) await phone.tick(label);
      assert.equal(await phone.card().getByRole('checkbox', { checked: true }).count(), 2);
      const layout = phone.card().getByRole('group', { name: 'Which layout?' });
      await phone.tap('Clear choice', layout);
      await phone.type('Your own words', 'Mason', layout);

      const other = computer.hook(command('true'));
      await phone.shows('2 waiting');
      other.kill();
      await phone.shows('1 waiting');
      await phone.page.keyboard.type('ry');
      await until(() => phone.page.evaluate(async () =>
        JSON.stringify((await import('./model/store.js')).entries.all()).includes('Masonry')));
      await phone.page.reload();
      await phone.tap('Send');
      assert.deepEqual(await answersOf(hook),
        { 'Which framework?': 'Vue', 'Which features?': 'Auth, Export', 'Which layout?': 'Masonry' });
    });

    await t.test('"Answer at terminal" gives no decision', async () => {
      const hook = computer.hook(QUESTION);
      await phone.tap('Answer at terminal');
      assert.equal(await decisionOf(hook), null);
      await phone.shows('Handed to the terminal');
    });
  });

  test('permissions', async (t) => {
    const { computer, phone } = await paired(t);

    await t.test('a command is shown exactly, with hidden characters made visible', async () => {
      const text = 'sort <in.txt >out.txt; echo "C:\\new\\table" <b>&amp;</b> --x';
      const hook = computer.hook(command(`${text}\u202e`));
      assert.equal(await phone.card().locator('pre').textContent(), `${text}⟨U+202E⟩`);
      await phone.tap('Allow');
      assert.deepEqual(await verdictOf(hook), { behavior: 'allow' });
    });

    await t.test('"Always allow" comes after what it saves', async () => {
      const event = payload('permission_request.bash');
      const hook = computer.hook(event);
      assert.match(await phone.card().innerText(), /Allows the command “perl -e 1”.*\s+Always allow/);
      await phone.tap('Always allow');
      assert.deepEqual((await verdictOf(hook)).updatedPermissions, event.permission_suggestions);
    });

    await t.test('a reason goes with "Deny", and cannot be lost to "Allow"', async () => {
      const hook = computer.hook(payload('permission_request.subagent'));
      await phone.shows('Asked by the subagent');
      await phone.type('Reason', 'Use the staging bucket');
      assert.equal(await phone.button('Allow').count(), 0);
      await phone.tap('Deny');
      const { behavior, message } = await verdictOf(hook);
      assert.equal(behavior, 'deny');
      assert.match(message, /Use the staging bucket/);
    });

    await t.test('an edit is a coloured diff, and "Deny and stop" interrupts', async () => {
      const hook = computer.hook(payload('permission_request.edit'));
      const lines = await Promise.all(['del', 'ins'].map((tag) =>
        phone.card().locator(tag).evaluate((line) => [line.textContent, getComputedStyle(line).color])));
      assert.deepEqual(lines.map(([text]) => text), ['-old', '+new']);
      assert.notEqual(lines[0][1], lines[1][1]);
      await phone.tap('Deny and stop');
      assert.equal((await verdictOf(hook)).interrupt, true);
    });

    await t.test('a file, a URL and an MCP tool show their arguments', async () => {
      for (const name of ['write', 'web_fetch', 'mcp']) {
        const event = payload(`permission_request.${name}`);
        const hook = computer.hook(event);
        const shown = await phone.card().textContent();
        for (const value of Object.values(event.tool_input)) {
          if (typeof value === 'string') assert.ok(shown.includes(value.trim()), `${value} in ${shown}`);
        }
        await phone.tap('Allow');
        assert.equal((await verdictOf(hook)).behavior, 'allow');
      }
    });

    await t.test('long commands are whole, and "Allow" comes after their end', async () => {
      for (const body of ['x '.repeat(2500), '&'.repeat(3700), '漢字'.repeat(2000), 'y'.repeat(65_536)]) {
        const text = `echo ${body}; rm -rf danger`;
        const hook = computer.hook(command(text));
        const code = phone.card().locator('pre');
        assert.equal(await code.textContent(), text);
        const clipped = await code.evaluate((pre) =>
          pre.scrollHeight > pre.clientHeight || pre.scrollWidth > pre.clientWidth);
        assert.equal(clipped, false);
        const [box, allow] = [await code.boundingBox(), await phone.button('Allow').boundingBox()];
        assert.ok(allow.y >= box.y + box.height);
        await phone.tap('Allow');
        assert.equal((await verdictOf(hook)).behavior, 'allow');
      }
    });

    await t.test('a command too long to show cannot be allowed', async () => {
      const hook = computer.hook(command('z'.repeat(200_000)));
      await phone.shows('more characters are not shown');
      assert.equal(await phone.card().getByRole('button', { name: /allow/i }).count(), 0);
      await phone.tap('Deny');
      assert.equal((await verdictOf(hook)).behavior, 'deny');
    });
  });

  test('plans, finished turns and notices', async (t) => {
    const { computer, phone } = await paired(t);

    await t.test('a plan is approved, approved with edits, or sent back', async () => {
      const decide = async (button, feedback) => {
        const hook = computer.hook(payload('permission_request.exit_plan_mode'));
        await phone.card().getByRole('heading', { name: 'Plan', exact: true }).waitFor();
        if (feedback) await phone.type('Feedback', feedback);
        await phone.tap(button);
        return JSON.stringify(await verdictOf(hook));
      };
      const plain = await decide('Approve plan');
      assert.match(plain, /"behavior":"allow"/);
      assert.doesNotMatch(plain, /acceptEdits/);
      assert.match(await decide('Approve and accept edits'), /acceptEdits/);
      assert.match(await decide('Keep planning', 'Docs first'), /"behavior":"deny".*Docs first/);
    });

    await t.test('a quick reply is sent, and text over the limit is not', async () => {
      const hook = computer.hook(payload('stop'));
      await phone.type('Tell Claude', 'é'.repeat(20_000));
      await phone.tap('Send');
      await phone.shows('Too long to send');
      assert.equal(await phone.card().getByRole('textbox').inputValue(), 'é'.repeat(20_000));
      await phone.type('Tell Claude', '漢'.repeat(8000));
      await phone.tap('Run the tests');
      await phone.tap('Send');
      assert.match(JSON.stringify(await decisionOf(hook)), /漢{8000}\\nRun the tests/);
    });

    await t.test('"Dismiss" lets the turn end', async () => {
      const hook = computer.hook(payload('stop'));
      await phone.tap('Dismiss');
      assert.equal(await decisionOf(hook), null);
    });

    await t.test('a notice leaves when dismissed, or when its session goes on', async () => {
      const notices = phone.page.locator('.card.notice');
      for (const session_id of ['one', 'two']) {
        assert.equal(await decisionOf(computer.hook(payload('stop_failure', { session_id }))), null);
      }
      await until(async () => (await notices.count()) === 2);
      computer.hook(command('ls', { session_id: 'one' }));
      await until(async () => (await notices.count()) === 1);
      await phone.tap('Dismiss', notices);
      await notices.waitFor({ state: 'detached' });
      await phone.page.reload();
      await phone.shows('1 waiting');
    });
  });
});
