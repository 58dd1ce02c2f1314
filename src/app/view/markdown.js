// The Markdown that Claude writes. No HTML, no images, and a link always shows where it leads.

import { h } from './dom.js';

// Every span has a bound, so that unclosed marks cannot make the search quadratic.
const INLINE = new RegExp([
  /`(?<code>[^`]{1,500})`/,
  /\*\*(?<strong>[^\s*].{0,300}?)\*\*/,
  /(?<edge>^|[\s(])\*(?<em>[^\s*][^*]{0,300})\*(?![\w*])/,
  /\[(?<label>[^[\]]{1,200})\]\((?<target>https?:\/\/[^\s()]{1,500})\)/,
  /(?<url>https?:\/\/[^\s<>()`*]{0,500}[\w/=])/,
].map(({ source }) => source).join('|'), 'g');
const FENCE = /^\s*(`{3,20}|~{3,20})([^`]*)$/;
const HEADING = /^(#{1,6}) (.*)/s;
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) (.*)/s;
const TABLE_RULE = /^\|[-:| ]+$/;

/** @param {string} href */
const link = (href) => h('a', { href, target: '_blank', rel: 'noopener noreferrer' }, href);

/** @param {string} text @returns {Child[]} */
function inline(text) {
  /** @type {Child[]} */
  const nodes = [];
  let position = 0;
  for (const match of text.matchAll(INLINE)) {
    const { code, strong, edge, em, label, target, url } = match.groups ?? {};
    nodes.push(text.slice(position, match.index));
    if (code) nodes.push(h('code', {}, code));
    else if (strong) nodes.push(h('strong', {}, inline(strong)));
    else if (em) nodes.push(edge, h('em', {}, inline(em)));
    else if (label) nodes.push(...inline(label), ' (', link(target), ')');
    else nodes.push(link(url));
    position = match.index + match[0].length;
  }
  return [...nodes, text.slice(position)];
}

/** @param {string[]} lines */
function table([head, , ...body]) {
  /** @param {string} line @param {'th' | 'td'} tag */
  const row = (line, tag) =>
    h('tr', {}, line.trim().replace(/^\||\|$/g, '').split('|').map((cell) => h(tag, {}, inline(cell.trim()))));
  const rows = [row(head, 'th'), ...body.map((line) => row(line, 'td'))];
  return h('div', { class: 'table', tabindex: 0, role: 'group', 'aria-label': 'Table' }, h('table', {}, rows));
}

/** @param {string} line */
function item(line) {
  const [, indent, marker, text] = ITEM.exec(line) ?? [];
  const depth = Math.min(3, Math.ceil(indent.length / 3));
  return h('li', `depth-${depth}`, h('span', {}, marker.length > 1 ? marker : '•'), h('span', {}, inline(text)));
}

/** @param {string} text */
export function markdown(text) {
  const lines = text.split('\n');
  const root = h('div', 'markdown');
  let next = 0;
  /** @param {(line: string) => boolean} belongs */
  const takeWhile = (belongs) => {
    const start = next;
    while (next < lines.length && belongs(lines[next])) next++;
    return lines.slice(start, next);
  };
  while (next < lines.length) {
    const line = lines[next++];
    const [, fence, language] = FENCE.exec(line) ?? [];
    const [, level, title] = HEADING.exec(line) ?? [];
    if (fence) {
      const code = takeWhile((inner) => inner.trim() !== fence);
      next++;
      root.append(h('pre', {}, language && h('small', {}, language), code.join('\n')));
    } else if (level) {
      root.append(h(level.length < 3 ? 'h3' : 'h4', {}, inline(title)));
    } else if (/^(-{3,}|\*{3,})$/.test(line)) {
      root.append(h('hr'));
    } else if (ITEM.test(line)) {
      root.append(h('ul', {}, [line, ...takeWhile((more) => ITEM.test(more))].map(item)));
    } else if (line.startsWith('>')) {
      const quoted = [line, ...takeWhile((more) => more.startsWith('>'))].map((each) => each.replace(/^> ?/, ''));
      root.append(h('blockquote', {}, inline(quoted.join('\n'))));
    } else if (line.startsWith('|') && TABLE_RULE.test(lines[next] ?? '')) {
      root.append(table([line, ...takeWhile((more) => more.startsWith('|'))]));
    } else if (line.trim()) {
      root.append(h('p', {}, inline(line)));
    }
  }
  return root;
}
