// Applies a pasted crontab as a set. It can be applied only from its dry run.

import { send } from '../../api/client.js';
import { may } from '../../api/session.js';
import { go, link, path } from '../../lib/address.js';
import { h, region, render } from '../../lib/dom.js';
import { number } from '../../lib/format.js';
import { card, forbidden, notice, nothing, padded, pageHeader, pair } from '../../ui/blocks.js';
import { button, done } from '../../ui/buttons.js';
import { text } from '../../ui/codecs.js';
import { Form, row } from '../../ui/form.js';
import { whileTyping } from '../../ui/typing.js';
import { zoneField } from './fields.js';

const LISTED_MAX = 500;

/** @param {string} draft @param {boolean} isDry @returns {Promise<SetChanges>} */
function putSet(draft, isDry) {
  const { name, crontab, timezone, pool, paused, system } = JSON.parse(draft);
  const query = { format: system ? 'system-crontab' : 'crontab', timezone, pool, paused, dry_run: isDry };
  return send('PUT', path`sets/${name}`, { query, body: `${crontab}\n` });
}

/** @template T @param {string} title @param {T[]} items @param {(item: T) => View} view */
const group = (title, items, view) =>
  items.length > 0 && h('section.changes',
    h('h3', `${title}: ${number(items.length)}`),
    h('ul',
      items.slice(0, LISTED_MAX).map((item) => h('li', view(item))),
      items.length > LISTED_MAX && h('li.muted', `and ${number(items.length - LISTED_MAX)} more`)));

/** @param {CrontabLine} line */
const meaning = ({ line, id, summary, timezone, jitter, user, command, stdin }) => [
  h('div', `Line ${line}: ${summary}`,
    timezone && !summary.includes(timezone) && !summary.endsWith('UTC') && ` (${timezone})`,
    jitter && `, up to ${jitter} later`),
  h('div', `as ${user}: ${command}`),
  stdin && h('div.muted', `input: ${JSON.stringify(stdin)}`),
  h('div.muted', id),
];

/** @param {SetChanges['changed'][number]['fields']} fields */
const difference = (fields) =>
  Object.entries(fields).map(([field, { from, to }]) =>
    h('div.muted', `${field}: ${JSON.stringify(from)} → ${JSON.stringify(to)}`));

/** @param {SetChanges} changes @param {() => unknown} apply */
function dryRun({ created, changed, removed, unchanged, warnings, lines = [] }, apply) {
  const linesById = new Map(lines.map((line) => [line.id, line]));
  /** @param {string} id */
  const job = (id) => {
    const line = linesById.get(id);
    return line ? meaning(line) : id;
  };
  return padded(
    warnings.map((warning) => notice('warn', warning)),
    group('To be created', created, job),
    group('To be changed', changed, ({ id, fields }) => [job(id), difference(fields)]),
    group('To be cancelled', removed, job),
    group('Unchanged', unchanged, job),
    h('div.actions', button('Apply', apply, { look: removed.length ? 'danger' : 'primary' })));
}

/** @param {Visit} visit */
export function crontabPage({ signal }) {
  if (!may('admin')) return forbidden('Import a crontab');
  const element = region();
  const form = new Form('{"name":"crontab"}', element, draw);

  /** @param {string} tried */
  async function apply(tried) {
    if (tried !== form.draft.text) return;
    await putSet(tried, false);
    go(link.jobs({ set: form.draft.word('/name') }));
    done('Applied the crontab');
  }

  const follow = whileTyping(signal,
    async (draft) => ({ draft, changes: await putSet(draft, true) }),
    ({ draft, changes }) => dryRun(changes, () => apply(draft)));

  function draw() {
    const isFilled = form.draft.get('/crontab') && form.draft.get('/name');
    const fields = padded(
      form.field('/crontab', 'Lines', { codec: text, rows: 12, isCode: true, placeholder: '30 2 * * * backup.sh' }),
      row(form.field('/name', 'Name of the set'), zoneField(form)),
      form.field('/pool', 'Pool', { placeholder: 'commands', hint: 'A remote pool runs the lines on its agent.' }),
      form.checkbox('/system', 'Each line names a user, as in /etc/crontab'),
      form.checkbox('/paused', 'Leave the jobs paused'));
    render(element, pair(
      card('Crontab', fields),
      card('Dry run', isFilled ? follow(form.draft.text) : nothing('Paste a crontab to see what it would change.'))));
  }

  draw();
  const about = 'Its lines become a set of jobs. Importing under the same name later makes the set match again.';
  return [pageHeader({ title: 'Import a crontab', parent: ['Jobs', link.jobs()], about }), element];
}
