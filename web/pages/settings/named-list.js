// Alerts, calendars, tokens and secrets are each a short list of things with names.

import { getAll, send } from '../../api/client.js';
import { path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { empty } from '../../ui/blocks.js';
import { button, done } from '../../ui/buttons.js';
import { confirm } from '../../ui/dialog.js';
import { live } from '../../ui/live.js';
import { table } from '../../ui/table.js';

/**
 * @template {{ name: string }} T
 * @param {AbortSignal} signal
 * @param {{
 *   noun: string, picture: import('../../ui/icons.js').IconName, about: string,
 *   columns: import('../../ui/table.js').Column<T>[], create: () => unknown, edit?: (item: T) => unknown,
 *   offer?: (item: T) => View,
 *   removal: { verb: string, past: string, consequence: string | ((name: string) => Promise<View>) },
 * }} kind
 */
export function namedList(signal, { noun, picture, about, columns, create, edit, offer, removal }) {
  /** @param {string} name */
  async function offerRemoval(name) {
    const { verb, past, consequence } = removal;
    const words = typeof consequence === 'string' ? consequence : await consequence(name);
    confirm(`${verb} ${name}?`, words, `${verb} ${noun}`, async () => {
      await send('DELETE', path`${noun}s/${name}`);
      done(`${past} ${name}`);
    });
  }

  /** @param {T} item */
  const buttons = (item) => [
    offer?.(item),
    edit && button('', () => edit(item), { icon: 'edit', look: 'plain', label: `Edit ${item.name}` }),
    button('', () => offerRemoval(item.name), { icon: 'trash', look: 'plain', label: `${removal.verb} ${item.name}` }),
  ];

  const adder = button(`New ${noun}`, create, { icon: 'plus', look: 'primary' });
  return live(signal, () => getAll(`${noun}s`), (items) =>
    h('div.card', items.length
      ? [
        h('div.toolbar', h('span.muted', about), adder),
        table([...columns, { title: 'Actions', kind: 'buttons', cell: buttons }], items, ({ name }) => name),
      ]
      : empty(picture, `No ${noun}s yet`, about, adder)));
}
