// What a card shows. Nothing is folded away: the buttons come after the last character.

import { h } from './dom.js';
import { markdown } from './markdown.js';

/** @type {Record<string, 'ins' | 'del'>} */
const DIFF_TAGS = { '+': 'ins', '-': 'del' };

/** Points out the marks that stand for hidden characters. @param {string} text */
const marked = (text) =>
  text.split(/(⟨U\+[0-9A-F]{4,6}⟩)/).map((piece, index) => (index % 2 ? h('mark', {}, piece) : piece));

/** @param {string} line */
const diffLine = (line) => h(DIFF_TAGS[line[0]] ?? 'span', line[0] === '@' ? 'gap' : '', marked(line));

/** @param {Block} block */
function content({ style, text }) {
  if (style === 'markdown') return markdown(text);
  if (style === 'diff') return h('pre', 'diff', text.split('\n').map(diffLine));
  return h(style === 'code' ? 'pre' : 'p', {}, marked(text));
}

/** @param {Block} block */
export const blockElement = (block) => h('div', 'block',
  block.label && h('div', 'label', block.label),
  content(block),
  block.cut > 0 && h('p', 'warning', `${block.cut.toLocaleString('en')} more characters are not shown.`));
