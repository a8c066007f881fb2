import { read, save } from '../../api/client.js';
import { readSecretNames } from '../../api/secrets.js';
import { path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { sentence } from '../../lib/format.js';
import { done } from '../../ui/buttons.js';
import { lines, number } from '../../ui/codecs.js';
import { openDialog } from '../../ui/dialog.js';
import { row, wordsOr } from '../../ui/form.js';
import { COMMAND, HTTP, actionFields, commandField, urlField } from '../editor/action.js';
import { labelsField } from '../editor/fields.js';

/** @typedef {import('../../ui/form.js').Form} Form */

const USUAL_EVENTS = ['failed', 'failing', 'skipped', 'late', 'silent', 'paused', 'recovered'];
const EVENTS = [...USUAL_EVENTS, 'slow', 'succeeded', 'output'];
const FORMATS = ['json', 'slack', 'discord', 'teams', 'google_chat', 'telegram', 'ntfy'];

const NEW_ALERT = JSON.stringify({ on: USUAL_EVENTS, http: '' });

/** The message is the body, or the command's stdin. @type {import('../editor/action.js').Action[]} */
const ACTIONS = [
  {
    ...HTTP,
    uses: ['format'],
    fields: (form, secrets) =>
      row(urlField(form, secrets), form.field('/format', 'Format', { options: wordsOr('by the URL’s host', FORMATS) })),
  },
  {
    name: 'mail',
    label: 'Mail',
    start: '{"to":[]}',
    fields: (form) =>
      form.field('/mail/to', 'To', { codec: lines, blank: '[]', rows: 2, hint: 'An address on each line.' }),
  },
  { ...COMMAND, fields: commandField },
];

/** @type {import('../../ui/form.js').FieldOptions} */
const FOLDING = {
  options: [['', 'Send digests'], ['repeats', 'Fold only repeats'], ['false', 'Send every event']],
  codec: {
    show: (value) => (value === 'true' ? '' : String(JSON.parse(value))),
    read: (typed) => (typed === 'false' ? typed : JSON.stringify(typed)),
  },
};

/** @param {Form} form */
const filters = (form) =>
  h('details', h('summary', 'Which jobs'),
    row(
      labelsField(form, 'Only jobs with the labels'),
      form.field('/jobs', 'Only these jobs', { codec: lines, rows: 2, hint: 'An id on each line.' })),
    row(form.field('/prefix', 'Id prefix'), form.field('/set', 'Set'), form.field('/pool', 'Pool')));

/** @param {Form} form */
const timing = (form) =>
  h('details', h('summary', 'How soon, and how often'),
    row(
      form.field('/failing_after', 'Failing after', { placeholder: '2m' }),
      form.field('/late_after', 'Late after', { placeholder: '1m' }),
      form.field('/silent_after', 'Silent after', { placeholder: '1m' }),
      form.field('/slow_after', 'Slow after')),
    row(
      form.field('/after_failures', 'Failed runs in a row', { codec: number, placeholder: '1' }),
      form.field('/fold', 'In a storm', FOLDING)));

/** @param {Alert} [alert] */
export async function openAlertEditor(alert) {
  const [stored, secrets] = await Promise.all([alert && read(path`alerts/${alert.name}`), readSecretNames()]);
  openDialog({
    title: alert ? 'Edit the alert' : 'New alert',
    draft: stored?.text ?? NEW_ALERT,
    body: (form) => [
      row(form.field('/name', 'Name', { isFixed: Boolean(alert) }), form.field('/description', 'Description')),
      actionFields(form, ACTIONS, secrets),
      form.checkboxes('/on', 'Events', EVENTS.map((event) => [event, sentence(event)])),
      filters(form),
      timing(form),
    ],
    verb: 'Save',
    async act(form) {
      const name = form.required('/name');
      await save(path`alerts/${name}`, form.draft.text, stored?.tag);
      done(`Saved ${name}`);
    },
  });
}
