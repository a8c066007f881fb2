import { filtersOf } from '../../api/alerts.js';
import { send } from '../../api/client.js';
import { refreshAll } from '../../api/events.js';
import { link, path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { capitalised, sentence } from '../../lib/format.js';
import { codeBlock, notice } from '../../ui/blocks.js';
import { button } from '../../ui/buttons.js';
import { openDialog } from '../../ui/dialog.js';
import { state } from '../../ui/state.js';
import { twoLines } from '../../ui/table.js';
import { ago } from '../../ui/time.js';
import { openAlertEditor } from './alert-editor.js';
import { namedList } from './named-list.js';

/** @param {string} name */
async function sendTest(name) {
  /** @type {AlertTest} */
  const { delivered, error, status, output } = await send('POST', path`alerts/${name}/test`);
  refreshAll();
  openDialog({
    title: `Test of ${name}`,
    body: () => [
      delivered
        ? notice('good', `The message was delivered${status ? `, with the status ${status}` : ''}.`)
        : notice('bad', `It was not delivered. ${capitalised(error ?? '')}`),
      output && codeBlock('What the receiver said', output),
    ],
  });
}

/** @param {Alert} alert */
const lastDelivery = ({ job, last_delivery: last }) =>
  last
    ? twoLines(h('a', { href: link.runs({ job }) }, state(last.delivered ? 'delivered' : 'failed')), ago(last.at))
    : h('span.muted', 'None yet');

/** @type {import('../../ui/table.js').Column<Alert>[]} */
const COLUMNS = [
  { title: 'Alert', kind: 'main', cell: ({ name, description }) => twoLines(h('span.name', name), description) },
  { title: 'Events', kind: 'main minor', cell: ({ on }) => h('div.line', sentence(on.join(', '))) },
  { title: 'For', kind: 'main minor', cell: (alert) => h('div.line', filtersOf(alert).join('; ') || 'All jobs') },
  { title: 'Last delivery', cell: lastDelivery },
];

/** @param {Visit} visit */
export const alerts = ({ signal }) =>
  namedList(signal, {
    noun: 'alert',
    picture: 'bell',
    about: 'An alert tells a chat, a mailbox or a program when a job is in trouble, and when it has recovered.',
    columns: COLUMNS,
    create: () => openAlertEditor(),
    edit: openAlertEditor,
    offer: ({ name }) => button('Test', () => sendTest(name), { label: `Test ${name}` }),
    removal: { verb: 'Delete', past: 'Deleted', consequence: 'It sends nothing more.' },
  });
