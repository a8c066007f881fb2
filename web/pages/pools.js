import { getAll } from '../api/client.js';
import { mayAdminister } from '../api/session.js';
import { h } from '../lib/dom.js';
import { count, duration, number, sentence } from '../lib/format.js';
import { empty, none, pageHeader, poolLink } from '../ui/blocks.js';
import { button } from '../ui/buttons.js';
import { load } from '../ui/chart.js';
import { live } from '../ui/live.js';
import { state } from '../ui/state.js';
import { table, twoLines } from '../ui/table.js';
import { offerNewPool } from './pool/settings.js';

/** @param {Pool} pool */
const about = ({ kind, held_keys: held }) =>
  sentence(kind) + (held.length ? ` · ${count(held.length, 'held key')}` : '');

/** @param {Pool} pool */
const longestWait = ({ stats }) => (stats.oldest_queued_ms === null ? none : duration(stats.oldest_queued_ms));

/** @type {import('../ui/table.js').Column<Pool>[]} */
const COLUMNS = [
  { title: 'Pool', kind: 'main', cell: (pool) => twoLines(poolLink(pool.name), about(pool)) },
  { title: 'State', cell: (pool) => state(pool.state) },
  { title: 'Running', kind: 'minor', cell: load },
  { title: 'Queued', kind: 'number', cell: ({ stats }) => number(stats.queued) },
  { title: 'Longest wait', kind: 'number minor', cell: longestWait },
  { title: 'Succeeded', kind: 'number minor', cell: ({ stats }) => number(stats.succeeded) },
  { title: 'Failed', kind: 'number minor', cell: ({ stats }) => number(stats.failed) },
];

/** @param {Visit} visit */
export const poolsPage = ({ signal }) => [
  pageHeader({
    title: 'Pools',
    actions: mayAdminister() && button('New pool', offerNewPool, { icon: 'plus', look: 'primary' }),
  }),
  live(signal, () => getAll('pools'), (pools) =>
    h('div.card', pools.length ? table(COLUMNS, pools, ({ name }) => name) : empty('pools', 'No pools to show'))),
];
