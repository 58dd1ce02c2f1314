// Builds elements. Strings only ever become text nodes.

const ICONS = {
  question: 'M8.5 9a3.5 3.5 0 1 1 5.5 2.9c-1.2.8-2 1.3-2 2.6M12 18.5v.1',
  permission: 'M12 3l7 3v5c0 5-3 8-7 10-4-2-7-5-7-10V6z',
  plan: 'M10 7h9M10 12h9M10 17h9M5 7h.1M5 12h.1M5 17h.1',
  done: 'M5 13l4.5 4.5L19 7',
  notice: 'M12 5v9M12 18.5v.1',
  gone: 'M6 12h12',
  inbox: 'M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5',
  computer: 'M5 5h14v11H5zM2 19h20',
  bell: 'M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 21h4',
  next: 'M9 5l7 7-7 7',
  back: 'M15 5l-7 7 7 7',
};

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string | Record<string, any>} properties A class name, or attributes and `on…` handlers.
 * @param {(Child | Child[])[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof properties === 'string' ? { class: properties } : properties)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value || value === 0) element.setAttribute(name, value === true ? '' : value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** @param {string} name */
export function icon(name) {
  const [svg, path] = ['svg', 'path'].map((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag));
  svg.setAttribute('viewBox', '0 0 24 24');
  svg.setAttribute('aria-hidden', 'true');
  path.setAttribute('d', Reflect.get(ICONS, name) ?? ICONS.notice);
  svg.append(path);
  return svg;
}

/** @param {Child | Child[]} label @param {() => unknown} onclick */
export const button = (label, onclick, style = '') => h('button', { type: 'button', class: style, onclick }, label);

/** @param {string} label @param {HTMLElement} input */
export const field = (label, input) => h('label', 'field', h('span', {}, label), input);

/** An input for names, addresses and tokens, which the keyboard must not improve. @param {object} attributes */
export const plainInput = (attributes) =>
  h('input', { autocapitalize: 'off', autocomplete: 'off', autocorrect: 'off', spellcheck: 'false', ...attributes });

/** @param {string} title @param {Child[]} extras */
export const heading = (title, ...extras) => h('header', 'top', h('h1', { tabindex: -1 }, title), extras);

/** @param {string} href @param {string} label */
export const backLink = (href, label) => h('a', { class: 'back', href }, icon('back'), label);

/** @param {HTMLElement} element @param {string} text Leaves equal text alone, or a screen reader would say it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Makes a function that shows items in `parent`. An item keeps its view, and so its focus and what was typed in it,
 * for as long as its key stays the same.
 * @template Item @param {HTMLElement} parent @param {(item: Item) => View} build @param {(item: Item) => string} keyOf
 */
export function list(parent, build, keyOf = JSON.stringify) {
  /** @type {Map<string, View>} */
  let views = new Map();
  return (/** @type {Item[]} */ items) => {
    const focused = document.activeElement?.id;
    const next = new Map(items.map((item) => [keyOf(item), views.get(keyOf(item)) ?? build(item)]));
    for (const [key, { element }] of views) if (!next.has(key)) element.remove();
    views = next;
    [...views.values()].forEach((view, index) => {
      if (parent.children[index] !== view.element) parent.insertBefore(view.element, parent.children[index] ?? null);
      view.update?.();
    });
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  };
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 59.5) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}
