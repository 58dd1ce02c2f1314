// The paired computers, and what belongs to this phone.

import { alertHealth, enableAlerts, repairAlerts } from '../model/alerts.js';
import { troubles } from '../model/connections.js';
import { amendPhone, computers, phone } from '../model/store.js';
import { button, h, heading, icon, list } from './dom.js';
import { chime } from './sound.js';

/** Says whether alerts work: once, unless the computers differ. @returns {View} */
export function alertsPanel() {
  const element = h('div', { class: 'group', role: 'group', 'aria-label': 'Alerts' });
  const show = list(element, (/** @type {AlertHealth & {names: string}} */ { working, text, remedy, names }) => ({
    element: h('div', `row wrap ${working ? 'good' : 'bad'}`,
      h('span', 'badge', icon('bell')),
      h('span', {}, names && h('b', {}, names), text),
      remedy && button(remedy, Notification.permission === 'granted' ? repairAlerts : enableAlerts, 'primary')),
  }));
  return {
    element,
    update() {
      const all = computers.all().map((computer) => ({ ...alertHealth(computer), names: computer.state.computer }));
      show(all.every(({ text }) => text === all[0].text) ? all.slice(0, 1).map((one) => ({ ...one, names: '' })) : all);
    },
  };
}

/** @returns {View} */
export function computersScreen() {
  const rows = h('div', 'group');
  const show = list(rows, (/** @type {string[]} */ [id, name, detail]) => ({
    element: h('a', { class: 'row', href: `#computer=${id}` },
      h('span', 'badge', icon('computer')), h('span', {}, h('b', {}, name), h('small', {}, detail)), icon('next')),
  }));
  const alerts = alertsPanel();
  const onchange = () => {
    amendPhone({ muted: !sound.checked });
    if (sound.checked) chime();
  };
  const sound = h('input', { type: 'checkbox', role: 'switch', checked: !phone().muted, onchange });
  return {
    element: h('div', 'stack',
      heading('Computers'),
      rows,
      h('a', { class: 'button', href: '#add' }, 'Add a computer'),
      h('h2', 'label', 'This phone'),
      alerts.element,
      h('div', 'group', h('label', 'row', h('span', {}, 'Sound while the app is open'), sound))),
    update() {
      show(computers.all().map(({ id, state, relay }) =>
        [id, state.computer, troubles.get(id) || `Through ${new URL(relay.url).host}`]));
      alerts.update?.();
    },
  };
}
