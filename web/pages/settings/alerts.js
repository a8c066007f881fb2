import { requireUnused, send, sendForText } from '../../api/client.js';
import { link, path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { sentence } from '../../lib/format.js';
import * as json from '../../lib/json.js';
import { labelChips } from '../../ui/blocks.js';
import { done } from '../../ui/buttons.js';
import { pairs } from '../../ui/codecs.js';
import { openDialog } from '../../ui/dialog.js';
import { row } from '../../ui/form.js';
import { twoLines } from '../../ui/table.js';
import { COMMAND, HTTP, actionFields, commandField, urlField } from '../editor/action.js';
import { namedList } from './named-list.js';

const EVENTS = ['failed', 'recovered', 'late', 'skipped', 'paused', 'succeeded', 'output'];
const USUAL_EVENTS = ['failed'];
// The message is the body, or the command's stdin.
const ACTIONS = [{ ...HTTP, fields: urlField }, { ...COMMAND, fields: commandField }];

/** @param {string} draft @param {boolean} isNew */
const openEditor = (draft, isNew) =>
  openDialog({
    title: isNew ? 'New alert' : 'Edit the alert',
    draft: json.get(draft, ['on']) ? draft : json.set(draft, ['on'], JSON.stringify(USUAL_EVENTS)),
    body: (form) => [
      row(form.field('/name', 'Name', { isFixed: !isNew }), form.field('/description', 'Description')),
      form.checkboxes('/on', 'Events', EVENTS.map((event) => [event, sentence(event)])),
      row(
        form.field('/labels', 'Only jobs with the labels', { codec: pairs('='), rows: 2, placeholder: 'team=web' }),
        form.field('/late_after', 'Late after', { placeholder: '1m' })),
      actionFields(form, ACTIONS),
    ],
    verb: 'Save',
    async act(form) {
      const name = form.required('/name');
      if (isNew) await requireUnused('alerts', name);
      await send('PUT', path`alerts/${name}`, { body: json.omit(form.draft.text, ['name', 'job']) });
      done(`Saved ${name}`);
    },
  });

/** @type {import('../../ui/table.js').Column<Alert>[]} */
const COLUMNS = [
  { title: 'Alert', kind: 'main', cell: ({ name, description }) => twoLines(h('span.name', name), description) },
  { title: 'Events', kind: 'main minor', cell: ({ on }) => h('div.line', sentence((on ?? USUAL_EVENTS).join(', '))) },
  { title: 'For', kind: 'main minor', cell: ({ labels }) => labelChips(labels) || 'All jobs' },
  { title: 'Sent', cell: ({ job }) => h('a', { href: link.runs({ job }) }, 'Deliveries') },
];

/** @param {Visit} visit */
export const alerts = ({ signal }) =>
  namedList(signal, {
    noun: 'alert',
    picture: 'bell',
    about: 'An alert tells a webhook or a command when a job fails, recovers or is late.',
    columns: COLUMNS,
    create: () => openEditor('{"http":""}', true),
    edit: async ({ name }) => openEditor(await sendForText('GET', path`alerts/${name}`), false),
    removal: { verb: 'Delete', past: 'Deleted', consequence: 'It sends nothing more.' },
  });
