// One prompt: as a card while it matters, then as a row of history.

import { answer, deliver } from '../model/answers.js';
import { isLive, relayTime, secondsLeft, statusOf } from '../model/status.js';
import { entries } from '../model/store.js';
import { blockElement } from './blocks.js';
import { button, duration, h, icon, setText } from './dom.js';
import { cardForm } from './form.js';

/** @type {Record<string, string>} */
const STATE_ICONS = { taken: 'done', unsure: 'notice', late: 'notice' };

/** What was typed and did not reach Claude, so that it can be copied. @param {Entry} entry */
export const unsentText = (entry) =>
  (statusOf(entry).state === 'taken' ? '' : Object.values(entry.draft ?? {}).filter(Boolean).join('\n'));

/** @param {Card} card */
const origin = ({ computer, project, branch }) => [computer, project, branch].filter(Boolean).join(' · ');

/** @param {Entry & {card: Card}} first @returns {View} */
export function cardView(first) {
  const { key, card } = first;
  const dismiss = () => entries.amend(key, () => ({ dismissed: true }));
  const form = cardForm(card, first.draft ?? {}, (draft) => entries.amend(key, () => ({ draft })), (choice) => {
    navigator.vibrate?.(10);
    answer(first, choice);
  });
  const timeLeft = h('span', 'time');
  const message = h('p');
  const retry = button('Try again', () => deliver(key));
  const acknowledge = button('OK', dismiss);
  const element = h('article', { class: `card ${card.kind}`, 'aria-label': card.title, 'data-id': first.id },
    h('header', {},
      h('span', 'badge', icon(card.kind)), h('h2', {}, card.title), timeLeft, h('p', 'origin', origin(card))),
    card.agent && h('p', 'hint', `Asked by the subagent ${card.agent}`),
    card.blocks.map(blockElement),
    card.kind === 'notice' ? button('Dismiss', dismiss) : form.element,
    h('div', { class: 'status', role: 'status' }, message, retry, acknowledge));
  return {
    element,
    update() {
      const entry = entries.get(key) ?? first;
      const { state, text } = statusOf(entry);
      const seconds = secondsLeft(entry);
      element.dataset.state = state;
      form.controls.disabled = state !== 'open';
      retry.hidden = state !== 'unconfirmed';
      acknowledge.hidden = !needsAcknowledging(entry);
      setText(message, text);
      const age = `${duration(relayTime(entry.pair) - (entry.time ?? 0))} ago`;
      setText(timeLeft, card.kind === 'notice' ? age : isLive(entry) ? `${duration(seconds)} left` : '');
      timeLeft.classList.toggle('warning', seconds < 60);
    },
  };
}

/** An ending that must not slip by unseen. @param {Entry} entry */
export const needsAcknowledging = (entry) => !entry.dismissed && !isLive(entry)
  && (['unsure', 'late'].includes(statusOf(entry).state) || unsentText(entry) !== '');

/** @param {Entry & {card: Card}} entry @returns {View} */
export function historyView(entry) {
  const { card } = entry;
  const { state, text } = statusOf(entry);
  const gist = card.questions[0]?.question ?? card.blocks.find(({ style }) => style === 'code')?.text ?? card.title;
  const age = h('span', 'time');
  const body = h('div', 'stack');
  const fill = () => body.replaceChildren(h('div', 'stack',
    h('p', 'origin', origin(card)),
    card.questions.map(({ question }) => h('p', {}, question)),
    card.blocks.map(blockElement),
    unsentText(entry) && blockElement({ style: 'text', label: 'You typed', text: unsentText(entry), cut: 0 })));
  return {
    element: h('details', { ontoggle: fill, 'data-state': state, 'data-id': entry.id },
      h('summary', 'row',
        h('span', 'badge', icon(STATE_ICONS[state] ?? 'gone')),
        h('span', {}, h('b', 'one-line', gist.slice(0, 200)), h('small', {}, text)),
        age),
      body),
    update: () => setText(age, duration(relayTime(entry.pair) - (entry.time ?? 0))),
  };
}
