// A card's controls. Only what the card's `actions` offer gets a button.

import { button, h, setText } from './dom.js';
import { questionsForm, textBox } from './questions.js';

const QUICK_REPLIES = ['Continue', 'Yes, go ahead', 'Run the tests', 'Commit this'];

/** @type {Record<string, string>} */
const LABELS = {
  allow: 'Allow',
  always: 'Always allow',
  deny: 'Deny',
  stop: 'Deny and stop',
  approve: 'Approve plan',
  approve_edits: 'Approve and accept edits',
  revise: 'Keep planning',
  follow_up: 'Send',
  dismiss: 'Dismiss',
  terminal: 'Answer at terminal',
};
const PRIMARY = ['allow', 'approve', 'follow_up'];
const APPROVALS = ['allow', 'always', 'approve', 'approve_edits'];

/** @type {Record<string, string>} The actions that carry text, and what to call it. */
const TEXT_LABELS = {
  deny: 'Reason, if you deny',
  stop: 'Reason, if you deny',
  revise: 'Feedback, to keep planning',
  follow_up: 'Tell Claude what to do next',
};

/** @param {Card} card @param {(choice: Choice) => void} send @returns {View} */
function actionsForm({ kind, actions, always }, send) {
  const textLabel = actions.map((action) => TEXT_LABELS[action]).find(Boolean);
  const words = textBox('words', textLabel ?? '');
  const hint = h('p', 'hint');
  const approvable = actions.some((action) => APPROVALS.includes(action));
  const buttons = new Map(actions.map((action) => [action, button(
    LABELS[action],
    () => send({ action, text: action in TEXT_LABELS ? words.value.trim() : '' }),
    PRIMARY.includes(action) ? 'primary' : '',
  )]));
  /** @param {string} style @param {string[]} names */
  const row = (style, ...names) => h('div', style, names.map((name) => buttons.get(name)));
  /** @param {string} reply */
  const quickReply = (reply) => button(reply, () => {
    words.value = `${words.value.trim()}\n${reply}`.trim();
    words.dispatchEvent(new Event('input', { bubbles: true }));
  });
  return {
    element: h('div', 'stack',
      buttons.has('follow_up') && h('div', 'chips', QUICK_REPLIES.map(quickReply)),
      ['permission', 'plan'].includes(kind) && !approvable
        && h('p', 'warning', 'This cannot be shown whole, so only the terminal can approve it.'),
      textLabel && words,
      hint,
      row('buttons', 'deny', 'allow', 'revise', 'approve', 'dismiss', 'follow_up'),
      row('buttons', 'approve_edits'),
      buttons.has('always')
        && h('div', 'always', h('div', {}, always.map((rule) => h('p', {}, rule))), buttons.get('always')),
      row('buttons minor', 'stop', 'terminal')),
    update() {
      const typed = words.value.trim() !== '';
      for (const [action, control] of buttons) {
        control.disabled = action === 'follow_up' ? !typed : typed && APPROVALS.includes(action);
      }
      setText(hint, typed && approvable ? 'An approval cannot carry text. Clear it to approve.' : '');
    },
  };
}

/**
 * @param {Card} card @param {Record<string, string>} draft
 * @param {(draft: Record<string, string>) => void} saveDraft @param {(choice: Choice) => void} send
 */
export function cardForm(card, draft, saveDraft, send) {
  const error = h('p', { class: 'warning', role: 'alert' });
  /** @param {(string | undefined)[]} texts */
  const fits = (texts) => {
    const excess = Math.max(0, ...texts.map((text = '') => text.trim().length - card.text_limit));
    setText(error, excess ? `Too long to send: Claude takes ${card.text_limit} characters. Remove ${excess}.` : '');
    return !excess;
  };
  /** @param {Choice} choice */
  const checkAndSend = (choice) => {
    if (fits([choice.text, ...(choice.answers ?? []).map(({ text }) => text)])) send(choice);
  };
  const forms = [actionsForm(card, checkAndSend)];
  if (card.actions.includes('answer')) forms.unshift(questionsForm(card, checkAndSend));
  const controls = h('fieldset', 'stack', error, forms.map(({ element }) => element));
  const boxes = [...controls.querySelectorAll('textarea')];
  const ticks = [...controls.querySelectorAll('input')];
  /** @param {HTMLInputElement} tick */
  const tickName = ({ name, value }) => `${name} ${value}`;
  const update = () => {
    forms.forEach((form) => form.update?.());
    fits(boxes.map(({ value }) => value));
    for (const box of boxes) box.rows = Math.min(8, box.value.split('\n').length + Math.floor(box.value.length / 36));
  };

  for (const box of boxes) box.value = draft[box.name] ?? '';
  for (const tick of ticks) tick.checked = tickName(tick) in draft;
  update();
  const oninput = () => {
    update();
    saveDraft(Object.fromEntries([
      ...boxes.map(({ name, value }) => [name, value]),
      ...ticks.filter(({ checked }) => checked).map((tick) => [tickName(tick), '']),
    ]));
  };
  // Each card is a form of its own, so that its radio buttons do not join another card's.
  const element = h('form', { oninput, onsubmit: (/** @type {Event} */ event) => event.preventDefault() }, controls);
  return { element, controls };
}
