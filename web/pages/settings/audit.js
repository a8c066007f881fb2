import { h } from '../../lib/dom.js';
import { empty, idText, none } from '../../ui/blocks.js';
import { filterBar, selectionOf } from '../../ui/filters.js';
import { live } from '../../ui/live.js';
import { pager, readPage, totalOf } from '../../ui/paging.js';
import { table } from '../../ui/table.js';
import { moment } from '../../ui/time.js';

const FILTERS = [{ name: 'q', label: 'Target, token or action' }];

/** @type {import('../../ui/table.js').Column<AuditEntry>[]} */
const COLUMNS = [
  { title: 'When', kind: 'minor', cell: ({ at }) => moment(at) },
  { title: 'Token', kind: 'minor', cell: ({ token }) => h('div.line.short', token) },
  { title: 'Action', cell: ({ action }) => h('code', action) },
  { title: 'Target', kind: 'main', cell: ({ target }) => h('div.line.name', target ? idText(target) : none) },
  { title: 'Detail', kind: 'main minor', cell: ({ detail }) => h('div.line.muted', { title: detail }, detail) },
];

/** @param {CountedList<AuditEntry>} entries @param {URLSearchParams} query */
function list(entries, query) {
  if (entries.items.length) {
    const toolbar = h('div.toolbar', h('span.muted', totalOf(entries, 'entry', 'entries')));
    return [toolbar, table(COLUMNS, entries.items, ({ at }) => at)];
  }
  return selectionOf(query).size
    ? empty('search', 'No entry matches')
    : empty('runs', 'No entries', 'Changes to repeating jobs, sets, pools, secrets and tokens show here.');
}

/** @param {Visit} visit */
export function audit(visit) {
  const { query, signal } = visit;
  const results = live(signal, () => readPage('audit', query), (entries) =>
    [h('div.card', list(entries, query)), pager(query, entries.next)]);
  return [filterBar(visit, FILTERS, results.ask), results];
}
