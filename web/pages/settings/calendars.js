import { read, save } from '../../api/client.js';
import { path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { viewerZone } from '../../lib/format.js';
import { labelChips } from '../../ui/blocks.js';
import { done } from '../../ui/buttons.js';
import { lines } from '../../ui/codecs.js';
import { openDialog } from '../../ui/dialog.js';
import { row } from '../../ui/form.js';
import { twoLines } from '../../ui/table.js';
import { EXCEPT_HINT, labelsField, zoneField } from '../editor/fields.js';
import { namedList } from './named-list.js';

/** @param {Calendar} [calendar] */
async function openEditor(calendar) {
  const stored = calendar && await read(path`calendars/${calendar.name}`);
  openDialog({
    title: calendar ? 'Edit the calendar' : 'New calendar',
    draft: stored?.text ?? JSON.stringify({ except: [], timezone: viewerZone }),
    body: (form) => [
      row(form.field('/name', 'Name', { isFixed: Boolean(calendar) }), form.field('/description', 'Description')),
      form.field('/except', 'Times to skip', { codec: lines, blank: '[]', rows: 4, hint: EXCEPT_HINT }),
      row(zoneField(form), labelsField(form, 'For jobs with the labels')),
      form.checkbox('/all', 'Or for all repeating jobs'),
    ],
    verb: 'Save',
    async act(form) {
      const name = form.required('/name');
      await save(path`calendars/${name}`, form.draft.text, stored?.tag);
      done(`Saved ${name}`);
    },
  });
}

/** @type {import('../../ui/table.js').Column<Calendar>[]} */
const COLUMNS = [
  { title: 'Calendar', kind: 'main', cell: ({ name, description }) => twoLines(h('span.name', name), description) },
  { title: 'Skips', kind: 'main minor', cell: ({ except, timezone }) => twoLines(except.join(', '), timezone) },
  { title: 'For', kind: 'main minor', cell: ({ labels }) => labelChips(labels) || 'All repeating jobs' },
];

/** @param {Visit} visit */
export const calendars = ({ signal }) =>
  namedList(signal, {
    noun: 'calendar',
    picture: 'jobs',
    about: 'Repeating jobs skip a calendar’s times, such as holidays or a maintenance window.',
    columns: COLUMNS,
    create: () => openEditor(),
    edit: openEditor,
    removal: { verb: 'Delete', past: 'Deleted', consequence: 'Its jobs run at those times again.' },
  });
