// The form for Claude's questions. Like the other forms, it keeps all its state in named inputs.

import { button, h } from './dom.js';

/** @param {string} name @param {string} label */
export const textBox = (name, label) => h('textarea', { name, rows: 1, placeholder: label, 'aria-label': label });

/** @param {Question['options'][number]} option */
const optionText = ({ label, description, preview }) =>
  h('span', {}, h('b', {}, label), ' ', description && h('small', {}, description), preview && h('samp', {}, preview));

/** @param {Card} card @param {(choice: Choice) => void} send @returns {View} */
export function questionsForm({ questions, title }, send) {
  const oneTap = questions.length === 1 && !questions[0].multi;
  const parts = questions.map((question, number) => {
    const type = question.multi ? 'checkbox' : 'radio';
    const inputs = question.options.map((_, value) => h('input', { type, name: `picks ${number}`, value }));
    const words = textBox(`words ${number}`, 'Your own words, or a note');
    const read = (picks = inputs.flatMap(({ checked }, index) => (checked ? [index] : []))) =>
      ({ picks, text: words.value.trim() });
    const options = question.options.map((option, index) => (oneTap
      ? button(optionText(option), () => send({ action: 'answer', answers: [read([index])] }), 'option')
      : h('label', 'option', inputs[index], optionText(option))));
    // A radio button cannot be unticked, and a question may be skipped.
    const clear = button('Clear choice', () => {
      for (const input of inputs) input.checked = false;
      words.dispatchEvent(new Event('input', { bubbles: true }));
    }, 'quiet');
    const element = h('div', { class: 'asked', role: 'group', 'aria-label': question.question },
      question.header !== title && h('p', 'label', question.header),
      h('h3', {}, question.question),
      options, words, !oneTap && clear);
    return { read, clear, element };
  });

  const answers = () => parts.map(({ read }) => read());
  const submit = button('Send', () => send({ action: 'answer', answers: answers() }), 'primary');
  const skip = button('Skip', () => send({ action: 'answer', answers: parts.map(() => ({ picks: [], text: '' })) }));
  const hint = h('p', 'hint');
  return {
    element: h('div', 'stack', parts.map(({ element }) => element), hint, h('div', 'buttons', skip, submit)),
    update() {
      const blank = answers().filter(({ picks, text }) => !picks.length && !text).length;
      submit.disabled = blank === parts.length;
      hint.textContent = blank && !submit.disabled ? `Unanswered, and will be skipped: ${blank}` : '';
      parts.forEach(({ read, clear }, number) => (clear.hidden = questions[number].multi || !read().picks.length));
    },
  };
}
