import { get } from '../../api/client.js';
import { changed } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { empty, none } from '../../ui/blocks.js';
import { filterBar } from '../../ui/filters.js';
import { live } from '../../ui/live.js';
import { PAGE_LENGTH, narrowLine, pager, table } from '../../ui/table.js';
import { ago, moment } from '../../ui/time.js';

const FILTERS = [
  { name: 'target', label: 'Target' },
  { name: 'token', label: 'Token' },
];

/** @type {import('../../ui/table.js').Column<AuditEntry>[]} */
const COLUMNS = [
  { title: 'When', kind: 'minor', cell: ({ at }) => moment(at) },
  { title: 'Token', cell: ({ token }) => h('div.line.short', token) },
  { title: 'Action', cell: ({ action }) => h('code', action) },
  {
    title: 'Target',
    kind: 'main',
    cell: ({ target, at }) => [h('div.line.name', target ?? none), narrowLine(ago(at))],
  },
  { title: 'Detail', kind: 'main minor', cell: ({ detail }) => h('div.line.muted', { title: detail }, detail) },
];

/** @param {Visit} visit */
export function audit(visit) {
  const { query, signal } = visit;
  const results = live(signal, () => get('audit', changed(query, { limit: PAGE_LENGTH })), ({ items, next }) => [
    h('div.card', items.length
      ? table(COLUMNS, items, ({ at }) => at)
      : empty('runs', 'No entries', 'Changes to repeating jobs, sets, pools, secrets and tokens show here.')),
    pager(query, next),
  ]);
  return [filterBar(visit, FILTERS, results.refresh), results];
}
