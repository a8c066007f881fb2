import { readAlerts } from '../../api/alerts.js';
import { get, getAll } from '../../api/client.js';
import { readStatus } from '../../api/status.js';
import { link } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { duration, number } from '../../lib/format.js';
import { card, figures, nothing, pageHeader, pair, poolLink } from '../../ui/blocks.js';
import { load } from '../../ui/chart.js';
import { live } from '../../ui/live.js';
import { table } from '../../ui/table.js';
import { newJobButton } from '../editor/offers.js';
import { activity } from './activity.js';
import { attention, readConcerns } from './attention.js';
import { dueNext } from './due-next.js';
import { firstJob } from './first-job.js';
import { unwatched, unwatchedReader } from './unwatched.js';

const LIST_LENGTH = 7;

/** @param {Status} status */
const counts = ({ jobs, runs, lateness }) =>
  figures([
    { label: 'Active jobs', value: number(jobs.active), href: link.jobs({ state: 'active' }) },
    { label: 'Running', value: number(runs.running), href: link.runs({ state: 'running' }) },
    { label: 'Queued', value: number(runs.queued), href: link.runs({ state: 'queued' }) },
    { label: 'Failed runs', value: number(runs.failed), href: link.runs({ state: 'failed' }) },
    { label: '99% start within', value: lateness.p99_ms === null ? '–' : duration(lateness.p99_ms) },
  ]);

/** @param {Pool} pool */
const busyness = ({ stats, max }) => (stats.running + stats.queued) / max;

/** @param {Pool[]} pools */
function poolLoad(pools) {
  const busiest = pools.toSorted((a, b) => busyness(b) - busyness(a)).slice(0, LIST_LENGTH);
  const rows = table([
    { title: 'Pool', kind: 'main', cell: ({ name }) => poolLink(name) },
    { title: 'Running', cell: load },
    { title: 'Queued', kind: 'number', cell: ({ stats }) => number(stats.queued) },
  ], busiest, ({ name }) => name);
  return card('Pool load', pools.length ? rows : nothing('No pools.'), h('a', { href: '#/pools' }, 'All pools'));
}

/** @param {Visit} visit */
export function overviewPage(visit) {
  const readUnwatched = unwatchedReader();
  async function readState() {
    const [status, pools, alerts] = await Promise.all([readStatus(), getAll('pools'), readAlerts()]);
    const [concerns, ids] = await Promise.all([readConcerns(status, pools, alerts), readUnwatched(status, alerts)]);
    return { status, pools, concerns, ids };
  }

  const charts = activity(visit);
  // On its own, since it scans every job and so has to rest longer than the others.
  const due = live(visit.signal, () => get('jobs', { sort: 'next_run_at', limit: LIST_LENGTH }), dueNext);
  return [
    pageHeader({ title: 'Overview', actions: newJobButton() }),
    live(visit.signal, readState, ({ status, pools, concerns, ids }) =>
      Object.values(status.jobs).some(Boolean)
        ? [attention(concerns), unwatched(ids), counts(status), charts, pair(due, poolLoad(pools))]
        : firstJob()),
  ];
}
