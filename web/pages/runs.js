import { get } from '../api/client.js';
import { may } from '../api/session.js';
import { changed, link } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { empty, notice, pageHeader, runLink } from '../ui/blocks.js';
import { offerBulk } from '../ui/bulk.js';
import { button } from '../ui/buttons.js';
import { LABELS, filterBar, selectionOf, stateFilter } from '../ui/filters.js';
import { live } from '../ui/live.js';
import { pager, readPage, totalOf } from '../ui/paging.js';
import { lateBy, runResult, runState, state } from '../ui/state.js';
import { table } from '../ui/table.js';
import { moment, took } from '../ui/time.js';
import { searchResults } from './search.js';

const FILTERS = [
  { name: 'job', label: 'Job or run id' },
  LABELS,
  stateFilter(['failed', 'retrying', 'running', 'queued', 'waiting', 'succeeded', 'skipped', 'cancelled']),
];

const RETRY = {
  route: 'retry',
  verb: 'Retry',
  past: 'Retried',
  effect: 'Each gets fresh attempts.',
  scope: 'Left out are runs that gave way to a newer one, which took over their work, and runs of cancelled jobs.',
};

/** @type {import('../ui/table.js').Column<Run>[]} */
const COLUMNS = [
  { title: 'Run of', kind: 'main', cell: (run) => runLink(run.id, run.job) },
  { title: 'State', cell: (run) => state(runState(run)) },
  { title: 'Result', kind: 'main minor', cell: (run) => h('div.line.muted', runResult(run)) },
  { title: 'Due', kind: 'minor', cell: (run) => moment(run.due_at) },
  { title: 'Late by', kind: 'number minor', cell: (run) => lateBy(run) },
  { title: 'Took', kind: 'number', cell: (run) => took(run) },
];

/** @param {Run} run */
const mayRetry = ({ attempts }) =>
  may(attempts.some(({ exit_code: code, signal }) => code !== null || signal !== null) ? 'admin' : 'write');

/** @typedef {CountedList<Run> & { unknownJob?: string }} Runs */

/** @param {URLSearchParams} query @returns {Promise<Runs>} */
async function readRuns(query) {
  const job = query.get('job');
  const runs = await readPage('runs', query);
  if (runs.items.length || !job || job.startsWith('alert~')) return runs;
  const { items } = await get('jobs', { prefix: job, sort: 'id', limit: 1 });
  return items[0]?.id === job ? runs : { ...runs, unknownJob: job };
}

/** @param {Visit} visit */
export function runsPage(visit) {
  const { query, signal } = visit;
  /** On a busy server the rows move too fast to be read or clicked. @type {Runs | null} */
  let frozen = null;
  /** @type {{ view: View, searching: AbortController } | null} */
  let candidates = null;

  /** @param {Runs | null} runs */
  function freeze(runs) {
    frozen = runs;
    results.refresh();
  }

  function retryAll() {
    frozen = null;
    return offerBulk(RETRY, 'run', selectionOf(query));
  }

  function onFilter() {
    candidates?.searching.abort();
    frozen = candidates = null;
    results.ask();
  }

  /** What else the text may mean. @param {string} text */
  function offerCandidates(text) {
    if (!candidates) {
      const searching = new AbortController();
      const runsOf = (/** @type {string} */ job) => link.runs(changed(query, { job }));
      candidates = { searching, view: searchResults(text, AbortSignal.any([signal, searching.signal]), runsOf) };
    }
    return [notice('quiet', `No job has the id “${text}”. This is what a search for it finds.`), candidates.view];
  }

  /** @param {Runs} runs */
  function draw(runs) {
    if (runs.unknownJob) return offerCandidates(runs.unknownJob);
    const areFailed = query.get('state') === 'failed';
    if (!runs.items.length) {
      const why = areFailed
        ? empty('succeeded', 'No failed runs', selectionOf(query).size > 1 && 'Among those that match the filters.')
        : empty('runs', 'No runs here', 'Each due time of a job makes one.');
      return [h('div.card', why), pager(query, runs.next)];
    }
    const toolbar = h('div.toolbar',
      h('span.muted', totalOf(runs, 'run'), frozen ? ', frozen' : ', newest first'),
      button(frozen ? 'Unfreeze' : 'Freeze', () => freeze(frozen ? null : runs), { look: 'plain' }),
      areFailed && runs.items.every(mayRetry) && button('Retry all…', retryAll, { icon: 'retry' }));
    return [h('div.card', toolbar, table(COLUMNS, runs.items, ({ id }) => id)), pager(query, runs.next)];
  }

  const results = live(signal, async () => frozen ?? readRuns(query), draw);
  return [pageHeader({ title: 'Runs' }), filterBar(visit, FILTERS, onFilter), results];
}
