// A tap must land on what the person saw. A card that has just appeared or moved takes none for a moment.

const SETTLE_MS = 500;

/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();

const places = () =>
  new Map(Array.from(document.querySelectorAll('.card'), (card) => [card, card.getBoundingClientRect().top]));

/** @param {() => void} render */
export function steadily(render) {
  const before = places();
  render();
  // When a long card goes, the next one must not be met at its buttons with its text scrolled away.
  const metHalfway = [...places()].find(([card, top]) =>
    top < 0 && (before.get(card) ?? 0) >= 0 && card.getBoundingClientRect().bottom > 0);
  metHalfway?.[0].scrollIntoView();
  for (const [card, top] of places()) {
    if (Math.abs(top - (before.get(card) ?? Infinity)) < 4) continue;
    card.classList.add('settling');
    clearTimeout(timers.get(card));
    timers.set(card, setTimeout(() => card.classList.remove('settling'), SETTLE_MS));
  }
}
