import { mayChange } from '../api/jobs.js';
import { may } from '../api/session.js';
import { changed, link } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { empty, jobLink, pageHeader } from '../ui/blocks.js';
import { offerBulk } from '../ui/bulk.js';
import { button, linkButton } from '../ui/buttons.js';
import { LABELS, filterBar, selectionOf, stateFilter } from '../ui/filters.js';
import { live } from '../ui/live.js';
import { pager, readPage, totalOf } from '../ui/paging.js';
import { STRIP_LENGTH, outcomeStrip, state } from '../ui/state.js';
import { table, twoLines } from '../ui/table.js';
import { countdown } from '../ui/time.js';
import { importButton, newJobButton } from './editor/offers.js';

/** @type {import('../ui/filters.js').Filter[]} */
const FILTERS = [
  { name: 'prefix', label: 'Id starts with' },
  LABELS,
  stateFilter(['active', 'paused', 'succeeded', 'failed', 'cancelled']),
  { name: 'kind', label: 'Kind', options: [['', 'Any kind'], ['repeating', 'Repeating'], ['once', 'Once']] },
  {
    name: 'sort',
    label: 'Order',
    options: [['', 'Newest'], ['created', 'Oldest'], ['id', 'By id'], ['next_run_at', 'Due next']],
  },
];

/** @type {import('../ui/bulk.js').BulkAction[]} */
const BULK_ACTIONS = [
  {
    route: 'pause',
    verb: 'Pause',
    past: 'Paused',
    effect: 'No attempt of theirs starts until they are resumed.',
    scope: 'Only active jobs can be paused.',
  },
  {
    route: 'resume',
    verb: 'Resume',
    past: 'Resumed',
    effect: 'Overdue one-shots and waiting runs start at once. Repeating jobs go on at their next due time.',
    scope: 'Only paused jobs can be resumed.',
  },
  {
    route: 'cancel',
    verb: 'Cancel',
    past: 'Cancelled',
    effect: 'They will not run again, and their waiting runs are cancelled. Their history stays.',
    scope: 'Only active and paused jobs can be cancelled.',
    isDangerous: true,
  },
  {
    route: 'purge',
    verb: 'Erase',
    past: 'Erased',
    effect: 'They are erased with their runs and output. This cannot be undone.',
    scope: 'This takes in jobs in any state that match.',
    isDangerous: true,
  },
];

/** @type {import('../ui/table.js').Column<Job>[]} */
const COLUMNS = [
  { title: 'Job', kind: 'main', cell: (job) => twoLines(jobLink(job.id), job.description) },
  { title: 'Schedule', kind: 'main minor', cell: ({ summary }) => h('div.line.muted', { title: summary }, summary) },
  { title: 'State', cell: (job) => state(job.state) },
  { title: 'Recent runs', kind: 'minor', cell: (job) => outcomeStrip(job.recent ?? []) },
  { title: 'Next run', kind: 'number time minor', cell: ({ next_run_at: at }) => at && countdown(at) },
];

/** @param {CountedList<Job>} jobs @param {URLSearchParams} query */
function list(jobs, query) {
  const { items, next } = jobs;
  const isFiltered = selectionOf(query).size > 0;
  if (!items.length) {
    const prefix = query.get('prefix');
    const why = isFiltered
      ? empty('search', 'No job matches', 'Try fewer filters.',
        prefix && linkButton('Search in all of each id and description', link.search(prefix)))
      : empty('jobs', 'No jobs here', 'A job is a schedule and an action.');
    return [h('div.card', why), pager(query, next)];
  }
  // One job that the token may not change would have the whole action refused.
  const bulk = items.every(mayChange)
    ? BULK_ACTIONS.map((action) =>
      button(`${action.verb}…`, () => offerBulk(action, 'job', selectionOf(query)), { look: 'plain' }))
    : may('write') && h('span.muted', 'To change many at once, filter out the commands.');
  const toolbar = h('div.toolbar', { role: 'group', 'aria-label': 'Bulk actions' },
    h('span.muted', totalOf(jobs, 'job')), bulk);
  return [h('div.card', toolbar, table(COLUMNS, items, ({ id }) => id)), pager(query, next)];
}

/** @param {Visit} visit */
export function jobsPage(visit) {
  const { query, signal } = visit;
  const read = () => readPage('jobs', changed(query, { recent: STRIP_LENGTH }));
  const results = live(signal, read, (jobs) => list(jobs, query));
  return [
    pageHeader({ title: 'Jobs', actions: [importButton(), newJobButton()] }),
    filterBar(visit, FILTERS, results.ask),
    results,
  ];
}
