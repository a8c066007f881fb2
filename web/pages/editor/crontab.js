// Applies a pasted crontab as a set. It can be applied only from its dry run.

import { get, read, send } from '../../api/client.js';
import { asProblem, faultAt } from '../../api/problem.js';
import { may, notes } from '../../api/session.js';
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
const NOTE = 'draft crontab';

/** @param {string} draft */
function requestFor(draft) {
  const { name, crontab, timezone, pool, paused, system } = JSON.parse(draft);
  const query = { format: system ? 'system-crontab' : 'crontab', timezone, pool, paused };
  return { address: path`sets/${name}`, query, body: `${crontab}\n` };
}

/** @param {string} name @returns {Promise<Job[]>} */
const readMembers = async (name) => (await get('jobs', { set: name, sort: 'created', limit: LISTED_MAX })).items;

/** @param {Job} job */
const storedMeaning = ({ id, summary, command }) => [
  h('div', summary),
  h('div', typeof command === 'string' ? command : String(Object(command).run ?? '')),
  h('div.muted', id),
];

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

/** @param {SetChanges} changes @param {Job[]} members @param {() => unknown} apply */
function dryRun({ created, changed, removed, unchanged, warnings, lines = [] }, members, apply) {
  const linesById = new Map(lines.map((line) => [line.id, line]));
  /** @param {string} id */
  const job = (id) => {
    const line = linesById.get(id);
    const member = members.find((stored) => stored.id === id);
    return line ? meaning(line) : member ? storedMeaning(member) : id;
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
  const form = new Form(notes.get(NOTE) ?? '{"name":"crontab"}', element, draw);
  /** A new one makes a new dry run of the same text. */
  let round = 0;
  /** The set whose zone and pool the form has taken over. */
  let followed = notes.get(NOTE) ? form.draft.word('/name') : '';

  /** Left empty, these two would move the set's jobs. @param {Job[]} members */
  function takeOverSettings([first]) {
    followed = form.draft.word('/name');
    const { timezone, pool } = first?.effective ?? {};
    for (const [pointer, value] of [['/timezone', timezone], ['/pool', pool === 'commands' ? null : pool]]) {
      if (pointer && !form.wasTypedIn(pointer)) form.draft.set(pointer, value ? JSON.stringify(value) : undefined);
    }
    draw();
  }

  /** @param {string} tried @param {string} tag Of the dry run, which the server holds the changes to. */
  async function apply(tried, tag) {
    if (tried !== form.draft.text) return;
    const { address, ...options } = requestFor(tried);
    await send('PUT', address, { ...options, headers: { 'If-Match': tag } }).catch((error) => {
      if (asProblem(error).status !== 412) throw error;
      round++;
      draw();
      throw faultAt('', 'The set was changed after that dry run, so nothing was applied. Check the new one.');
    });
    notes.set(NOTE, null);
    go(link.jobs({ set: form.draft.word('/name') }));
    done('Applied the crontab');
  }

  async function tryOut() {
    const name = form.draft.word('/name');
    const members = await readMembers(name);
    if (name !== followed && name === form.draft.word('/name')) takeOverSettings(members);
    const draft = form.draft.text;
    const { address, query, body } = requestFor(draft);
    const { text: changes, tag } = await read(address, { method: 'PUT', query: { ...query, dry_run: true }, body });
    return dryRun(JSON.parse(changes), members, () => apply(draft, tag));
  }

  const follow = whileTyping(signal, tryOut);

  function draw() {
    const isFilled = form.draft.get('/crontab') && form.draft.get('/name');
    notes.set(NOTE, isFilled ? form.draft.text : null);
    const result = isFilled ? follow(`${round} ${form.draft.text}`) : nothing('Paste a crontab to see its changes.');
    const fields = padded(
      form.field('/crontab', 'Lines', { codec: text, rows: 12, isCode: true, placeholder: '30 2 * * * backup.sh' }),
      row(form.field('/name', 'Name of the set'), zoneField(form)),
      form.field('/pool', 'Pool', { placeholder: 'commands', hint: 'A remote pool runs the lines on its agent.' }),
      form.checkbox('/system', 'Each line names a user, as in /etc/crontab'),
      form.checkbox('/paused', 'Leave the jobs paused'));
    render(element, pair(card('Crontab', fields), card('Dry run', result)));
  }

  draw();
  const about = 'Its lines become a set of jobs. Importing under the same name later makes the set match again.';
  return [pageHeader({ title: 'Import a crontab', parent: ['Jobs', link.back('#/jobs')], about }), element];
}
