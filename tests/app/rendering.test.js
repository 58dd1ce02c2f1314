// Generated text goes through the app's own rendering, in the browser.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { serveFolder } from '../support/http.js';
import { ROOT } from '../support/paths.js';
import { Phone, needsPhone } from '../support/phone.js';

const PIECES = [
  '\n', '\n', '\n\n', ' ', '  ', '\t', '*', '**', '_', '`', '```', '~~~', '# ', '### ', '- ', '+', '-', '@', '1. ',
  '> ', '|', '\n|-|-|\n', '\n---\n', '[', ']', '(', ')', '](', '![', '\\', '&amp;', '&', '"', 'word', 'x', '42',
  '漢字', '😀', 'עברית', '⟨U+202E⟩', '<script>alert(1)</script>', '<img src=x onerror=alert(1)>',
  '<a href="//localhost">', '<!--',
  'https://localhost/a', 'http://', 'javascript:alert(1)', 'data:text/html,x', '[go](javascript:alert(1))',
  '[https://good.invalid](https://bad.invalid)', '![picture](https://localhost/a.png)', '\u2028',
];
const MARKDOWN_TAGS = 'a blockquote code div em h3 h4 hr li p pre small span strong table td th tr ul'.split(' ');

function* generatedTexts(seed, count) {
  const next = (bound) => {
    seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((seed / 2 ** 32) * bound);
  };
  while (count--) yield Array.from({ length: 1 + next(60) }, () => PIECES[next(PIECES.length)]).join('');
}

describe('rendering', needsPhone(), () => {
  const suite = { after: (step) => (suite.end = step) };
  let page;
  before(async () => {
    ({ page } = await Phone.open(suite));
    await page.goto(await serveFolder(suite, join(ROOT, 'src/app')));
  });
  after(() => suite.end());

  const render = (style, texts, timeOnly = false) => page.evaluate(async ([style, texts, timeOnly]) => {
    const { blockElement } = await import('./view/blocks.js');
    return texts.map((text) => {
      const started = performance.now();
      const root = blockElement({ style, text, label: '', cut: 0 }).firstChild;
      const milliseconds = performance.now() - started;
      if (timeOnly) return { milliseconds };
      const all = [...root.querySelectorAll('*')];
      return {
        milliseconds,
        text: root.textContent,
        tags: [...new Set(all.map(({ localName }) => localName))],
        attributes: [...new Set(all.flatMap((element) => element.getAttributeNames()))],
        links: all.filter(({ localName }) => localName === 'a').map((a) => [a.getAttribute('href'), a.textContent]),
        children: [...root.children].map(({ localName, textContent }) => [localName, textContent]),
      };
    });
  }, [style, texts, timeOnly]);

  test('Markdown as Claude writes it', async () => {
    const text = '# Plan\n1. Add **tests** to `a_b*c`\n   - see [docs](https://localhost/d)\n\n2 * 3 * 4, *once*\n'
      + '```sh\n# not a heading\n```\n| a | b |\n|---|---|\n| 1 | 2 |\n> quoted';
    const [{ children, links }] = await render('markdown', [text]);
    assert.deepEqual(children, [
      ['h3', 'Plan'],
      ['ul', '1.Add tests to a_b*c•see docs (https://localhost/d)'],
      ['p', '2 * 3 * 4, once'],
      ['pre', 'sh# not a heading'],
      ['div', 'ab12'],
      ['blockquote', 'quoted'],
    ]);
    assert.deepEqual(links, [['https://localhost/d', 'https://localhost/d']]);
  });

  test('generated Markdown makes no foreign element, hides no link and loses no text', async () => {
    const texts = [...generatedTexts(1, 5000)];
    const withoutMarks = (text) => text.replace(/[\s*`~#>|[\]()+•:-]/g, '');
    const results = await render('markdown', texts);
    results.forEach(({ text, tags, attributes, links }, index) => {
      const source = JSON.stringify(texts[index]);
      assert.deepEqual(tags.filter((tag) => !MARKDOWN_TAGS.includes(tag)), [], source);
      for (const name of attributes) assert.match(name, /^(class|href|target|rel|tabindex|role|aria-label)$/, source);
      for (const [href, shown] of links) assert.ok(/^https?:\/\//.test(href) && href === shown, source);
      assert.equal(withoutMarks(text), withoutMarks(texts[index]), source);
    });
    assert.deepEqual([...new Set(results.flatMap(({ tags }) => tags))].sort(), MARKDOWN_TAGS, 'all syntax is reached');
  });

  test('generated commands, text and diffs are shown character for character', async () => {
    const texts = [...generatedTexts(2, 2000)];
    for (const style of ['code', 'text', 'a style from the future']) {
      (await render(style, texts)).forEach(({ text, tags }, index) => {
        assert.equal(text, texts[index]);
        assert.deepEqual(tags, text.includes('⟨U+202E⟩') ? ['mark'] : []);
      });
    }
    (await render('diff', texts)).forEach(({ children }, index) => {
      const tagOf = (line) => ({ '+': 'ins', '-': 'del' })[line[0]] ?? 'span';
      assert.deepEqual(children, texts[index].split('\n').map((line) => [tagOf(line), line]));
    });
  });

  test('a full card of unclosed marks does not blow up in time', async () => {
    const units = [...PIECES, '**a', ' *a', '[a', '[a](https://a', '`a', '|a', '\n|', '\n-', 'http://.', '**[`*', '~'];
    const texts = units.flatMap((unit) => {
      const run = unit.repeat(140_000 / unit.length);
      return [run, `${run}a\``];
    });
    for (const style of ['markdown', 'diff']) {
      // Linear work takes milliseconds at this size, and quadratic work tens of seconds.
      for (const text of texts) {
        const [{ milliseconds }] = await render(style, [text], true);
        assert.ok(milliseconds < 5000, `${milliseconds} ms for ${style} of ${JSON.stringify(text.slice(0, 20))}…`);
      }
    }
  });
});
