// Every computer's cards in one list. The oldest is first, so that a new one pushes nothing aside.

import { alertHealth } from '../model/alerts.js';
import { troubles } from '../model/connections.js';
import { byAge, isLive, statusOf, waiting } from '../model/status.js';
import { computers, entries } from '../model/store.js';
import { cardView, historyView, needsAcknowledging } from './card.js';
import { alertsPanel } from './computers.js';
import { h, heading, icon, list, setText } from './dom.js';

const LINGER_MS = 2500;

/** @param {string} wanted The id of a card to scroll to, once it is here. @returns {View} */
export function inboxScreen(wanted) {
  const subtitle = h('p', { class: 'subtitle', role: 'status' });
  const alertsOff = h('a', { class: 'pill', href: '#computers' }, icon('bell'), 'Alerts off');
  const cards = h('div', 'cards');
  const alerts = alertsPanel();
  const empty = h('div', 'stack',
    h('div', 'hero', h('span', 'badge', icon('done')), h('h2', {}, 'Nothing is waiting'),
      h('p', 'hint', 'When Claude needs you and you are away from the keyboard, it shows up here.')),
    alerts.element);
  const rows = h('div', 'group');
  const history = h('section', { 'aria-label': 'Earlier' }, h('h2', 'label', 'Earlier'), rows);
  const element = h('div', {}, heading('Inbox', alertsOff), subtitle, cards, empty, history);
  const showCards = list(cards, cardView, ({ key }) => key);
  const showHistory = list(rows, historyView, (entry) => entry.key + statusOf(entry).text);

  /** @type {Map<string, number>} When each card was last seen live. Its ending stays up for a moment. */
  const lastLive = new Map();
  /** @param {Entry} entry */
  const isCard = (entry) => {
    if (isLive(entry)) lastLive.set(entry.key, performance.now());
    const lingers = performance.now() - (lastLive.get(entry.key) ?? -Infinity) < LINGER_MS;
    return isLive(entry) || needsAcknowledging(entry) || (lingers && !entry.dismissed && entry.card?.kind !== 'notice');
  };

  return {
    element,
    update() {
      const all = entries.all().flatMap((entry) => (entry.card ? [{ ...entry, card: entry.card }] : [])).sort(byAge);
      const current = all.filter(isCard);
      const earlier = all.filter((entry) => !current.includes(entry)).reverse().slice(0, 30);
      const known = computers.all().map(({ id }) => troubles.get(id));
      const trouble = known.find(Boolean);
      const connection = known.includes(undefined) ? 'Connecting…' : 'Connected';
      const count = waiting().length;
      setText(subtitle, trouble ? `${trouble} Trying again…` : count ? `${count} waiting` : connection);
      subtitle.classList.toggle('warning', Boolean(trouble));
      alertsOff.hidden = !current.length || computers.all().every((computer) => alertHealth(computer).working);
      empty.hidden = current.length > 0;
      history.hidden = !earlier.length;
      alerts.update?.();
      showCards(current);
      showHistory(earlier);

      const target = wanted && element.querySelector(`[data-id="${CSS.escape(wanted)}"]`);
      if (target) {
        // After the render, which may scroll too.
        queueMicrotask(() => target.scrollIntoView());
        wanted = '';
      }
    },
  };
}
