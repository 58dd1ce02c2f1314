// One computer's settings. The form is built from what the computer reports, so it knows no key by name.

import { changeSetting, unpair } from '../model/changes.js';
import { troubles } from '../model/connections.js';
import { computers } from '../model/store.js';
import { backLink, button, field, h, heading, list, plainInput, setText } from './dom.js';

const SPANS = ['off', '30m', '1h', '2h', '4h', '8h', 'on'];

/** @type {Record<string, string>} */
const SOURCES = { phone: 'Set from a phone', environment: 'Fixed by the computer’s environment' };

/** @param {Setting} setting @param {string} id @param {(value: string) => void} set */
function hoursControl({ value, label }, id, set) {
  const off = value === 'off';
  const onchange = () => {
    if (!toggle.checked) set('off');
    else if (times.every((time) => time.reportValidity())) set(times.map((time) => time.value).join('-'));
  };
  const toggle = h('input', { id, type: 'checkbox', role: 'switch', checked: !off, onchange });
  const times = (off ? '22:00-08:00' : value).split('-').map((time, index) => {
    const name = `${label} ${index ? 'until' : 'from'}`;
    return h('input', { id: name, type: 'time', required: true, value: time, 'aria-label': name });
  });
  // A phone's time picker reports every turn of its wheels, so the pair is sent by a button.
  return [toggle, !off && h('div', 'buttons', times, button('Save', onchange))];
}

/** @param {Setting} setting @param {(value: string) => void} set @returns {Child[]} */
function control(setting, set) {
  const { key: id, kind, value, min, max, choices } = setting;
  if (kind === 'hours') return hoursControl(setting, id, set);
  if (kind === 'switch') {
    const onchange = () => set(value === 'on' ? 'off' : 'on');
    return [h('input', { id, type: 'checkbox', role: 'switch', checked: value === 'on', onchange })];
  }
  const onchange = () => input.reportValidity() && set(kind === 'seconds' ? String(Number(input.value)) : input.value);
  const options = [...new Set([...(kind === 'span' ? SPANS : choices ?? []), value])]
    .map((choice) => h('option', { value: choice, selected: choice === value }, localTime(choice)));
  const limits = kind === 'seconds' ? { type: 'number', inputmode: 'numeric', min, max } : { maxlength: 64 };
  const input = ['choice', 'span'].includes(kind)
    ? h('select', { id, onchange }, options)
    : plainInput({ id, value, required: true, onchange, ...limits });
  return [input];
}

/** @param {string} value */
const localTime = (value) => value.replace(/([\d-]{10}) ([\d:]{5}) UTC/, (_, day, time) =>
  new Date(`${day}T${time}Z`).toLocaleString([], { timeStyle: 'short' }));

/** @param {string} pair @param {Setting & {pending: boolean}} setting @returns {View} */
function settingRow(pair, setting) {
  const { key, label, help, kind, source, pending } = setting;
  // A change that cannot be sent now stays pending, and goes at the next connection.
  const set = (/** @type {string | null} */ value) => void changeSetting(pair, key, value).catch(() => {});
  const unit = kind === 'seconds' && !/second/i.test(label) && ' (seconds)';
  const note = pending ? 'Pending, until the computer confirms it' : SOURCES[source];
  return {
    element: h('fieldset', { class: 'row wrap', disabled: source === 'environment', 'data-key': key },
      h('label', { for: key }, label, unit, h('small', {}, help)),
      control(setting, set),
      note && h('div', `note ${pending ? 'warning' : 'hint'}`, note,
        source === 'phone' && !pending && button('Reset', () => set(null), 'quiet'))),
  };
}

/** @param {Computer} computer */
function tokenForm({ id, relay }) {
  const token = plainInput({ type: 'password' });
  const save = () => computers.amend(id, () => ({ relay: { ...relay, token: token.value.trim() } }));
  return h('div', 'stack', field('New access token', token), button('Save token', save));
}

/** @param {Computer} computer */
function removal(computer) {
  const ask = button('Remove this computer', () => {
    ask.hidden = true;
    sure.hidden = false;
  }, 'danger');
  const sure = h('div', { class: 'stack', hidden: true },
    h('p', 'hint', 'Its prompts will stop coming. If Claude is idle there for hours, also run “ccn devices remove”.'),
    h('div', 'buttons',
      h('a', { class: 'button', href: '#computers' }, 'Cancel'),
      button('Remove', () => unpair(computer), 'danger')));
  return [ask, sure];
}

/** @param {Computer} first @returns {View} */
export function settingsScreen(first) {
  const { id } = first;
  const top = heading('');
  const trouble = h('p', { class: 'warning', role: 'status' });
  const token = tokenForm(first);
  const rows = h('div', 'group');
  const show = list(rows, (/** @type {Setting & {pending: boolean}} */ setting) => settingRow(id, setting));
  return {
    element: h('div', 'stack', backLink('#computers', 'Computers'), top,
      h('p', 'hint', `It knows this phone as ${first.phoneName}, and picks up changes when Claude Code next runs.`),
      trouble, token, rows, removal(first)),
    update() {
      const { state, pending } = computers.get(id) ?? first;
      setText(/** @type {HTMLElement} */ (top.firstChild), state.computer);
      setText(trouble, troubles.get(id) ?? '');
      token.hidden = !troubles.get(id)?.includes('access token');
      show(state.settings.map((setting) => {
        const change = pending.find(({ key }) => key === setting.key);
        return { ...setting, value: change?.value ?? setting.value, pending: Boolean(change) };
      }));
    },
  };
}
