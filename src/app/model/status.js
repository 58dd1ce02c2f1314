// What each prompt's messages add up to, in words.

import { computers, entries } from './store.js';

/** @type {Record<string, string>} */
const ENDINGS = {
  handed_back: 'Handed to the terminal',
  dismissed: 'Dismissed',
  terminal: 'Answered at the terminal',
  keyboard: 'Someone is back at the keyboard',
  expired: 'Expired. The terminal has it now',
  cancelled: 'Claude stopped waiting',
};

/** The time in seconds by the clock of a computer's relay. @param {string} pair */
export const relayTime = (pair) => Date.now() / 1000 + (computers.get(pair)?.skew ?? 0);

/** @param {Entry} entry */
export const secondsLeft = ({ pair, deadline = 0 }) => deadline - relayTime(pair);

/** @param {Entry} one @param {Entry} other */
export const byAge = (one, other) => (one.time ?? 0) - (other.time ?? 0) || one.received - other.received;

/** @param {Closed} closed @param {Entry['answer']} answer @returns {Status} */
function closedStatus({ outcome, nonce, by, summary }, answer) {
  const mine = answer?.nonce === nonce;
  const what = summary ? `: ${summary}` : '';
  const ending = outcome === 'taken' ? `Answered on ${by}${what}` : ENDINGS[outcome] ?? 'Answered elsewhere';
  if (answer && !mine) return { state: 'late', text: `Too late: your answer was not used. ${ending}` };
  // The summary stays out: it might say "Denied" of a command that ran.
  if (outcome === 'unsure') return { state: 'unsure', text: 'Sent, but the terminal may have answered first' };
  if (mine) return { state: 'taken', text: outcome === 'taken' ? `Confirmed${what}` : ending };
  return { state: outcome === 'expired' ? 'expired' : 'withdrawn', text: ending };
}

/** @param {Entry} entry @returns {Status} */
export function statusOf(entry) {
  const { card, answer, closed } = entry;
  if (closed) return closedStatus(closed, answer);
  if (card?.kind === 'notice') {
    const overtaken = card.session && entries.all().some((other) =>
      other.pair === entry.pair && other.card?.session === card.session && byAge(entry, other) < 0);
    if (entry.dismissed || overtaken || secondsLeft(entry) <= 0) return { state: 'withdrawn', text: 'Notice' };
  }
  if (card && secondsLeft(entry) <= 0) {
    return answer
      ? { state: 'unsure', text: 'Time ran out, and the computer never confirmed your answer' }
      : { state: 'expired', text: ENDINGS.expired };
  }
  if (answer?.trouble) return { state: 'unconfirmed', text: answer.trouble };
  return answer ? { state: 'sending', text: 'Sending…' } : { state: 'open', text: '' };
}

/** @param {Entry} entry */
export const isLive = (entry) => ['open', 'sending', 'unconfirmed'].includes(statusOf(entry).state);

export const waiting = () => entries.all().filter((entry) => entry.card && isLive(entry));
