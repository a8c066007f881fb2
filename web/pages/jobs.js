import { get } from '../api/client.js';
import { may } from '../api/session.js';
import { changed } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { empty, jobLink, none, pageHeader } from '../ui/blocks.js';
import { offerBulk } from '../ui/bulk.js';
import { button } from '../ui/buttons.js';
import { LABELS, filterBar, selectionOf, stateFilter } from '../ui/filters.js';
import { live } from '../ui/live.js';
import { STRIP_LENGTH, outcomeStrip, state } from '../ui/state.js';
import { PAGE_LENGTH, narrowLine, pager, table, twoLines } from '../ui/table.js';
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
  { route: 'pause', verb: 'Pause', past: 'Paused', effect: 'No attempt of theirs starts until they are resumed.' },
  { route: 'resume', verb: 'Resume', past: 'Resumed', effect: 'They go on from their next due time.' },
  {
    route: 'cancel',
    verb: 'Cancel',
    past: 'Cancelled',
    effect: 'They will not run again, and their waiting runs are cancelled. Their history stays.',
    isDangerous: true,
  },
  {
    route: 'purge',
    verb: 'Erase',
    past: 'Erased',
    effect: 'They are erased with their runs and output. This cannot be undone.',
    isDangerous: true,
  },
];

/** @type {import('../ui/table.js').Column<Job>[]} */
const COLUMNS = [
  { title: 'Job', kind: 'main', cell: (job) => [twoLines(jobLink(job.id), job.description), narrowLine(job.summary)] },
  { title: 'Schedule', kind: 'main minor', cell: ({ summary }) => h('div.line.muted', { title: summary }, summary) },
  { title: 'State', cell: (job) => state(job.state) },
  { title: 'Recent runs', kind: 'minor', cell: (job) => outcomeStrip(job.recent ?? []) },
  { title: 'Next run', kind: 'number time', cell: ({ next_run_at: at }) => (at ? countdown(at) : none) },
];

/** @param {List<Job>} jobs @param {URLSearchParams} query */
function list({ items, next }, query) {
  const isFiltered = selectionOf(query).size > 0;
  if (!items.length) {
    const why = isFiltered
      ? empty('search', 'No job matches', 'Try fewer filters.')
      : empty('jobs', 'No jobs here', 'A job is a schedule and an action.');
    return [h('div.card', why), pager(query, next)];
  }
  const bulk = may('write') && h('div.toolbar', { role: 'group', 'aria-label': 'Bulk actions' },
    h('span.muted', isFiltered ? 'All that match' : 'All jobs'),
    BULK_ACTIONS.map((action) =>
      button(`${action.verb}…`, () => offerBulk(action, 'job', selectionOf(query)), { look: 'plain' })));
  return [h('div.card', bulk, table(COLUMNS, items, ({ id }) => id)), pager(query, next)];
}

/** @param {Visit} visit */
export function jobsPage(visit) {
  const { query, signal } = visit;
  const read = () => get('jobs', changed(query, { limit: PAGE_LENGTH, recent: STRIP_LENGTH }));
  const results = live(signal, read, (jobs) => list(jobs, query));
  return [
    pageHeader({ title: 'Jobs', actions: [importButton(), newJobButton()] }),
    filterBar(visit, FILTERS, results.refresh),
    results,
  ];
}
