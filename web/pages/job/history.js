import { link } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { card, nothing } from '../../ui/blocks.js';
import { pager, totalOf } from '../../ui/paging.js';
import { runResult, runState, state } from '../../ui/state.js';
import { table } from '../../ui/table.js';
import { moment, took } from '../../ui/time.js';

/** @param {CountedList<Run>} runs @param {URLSearchParams} query */
export function history(runs, query) {
  const { items, next } = runs;
  const rows = table([
    { title: 'Due', cell: (run) => h('a', { href: link.run(run.id) }, moment(run.due_at)) },
    { title: 'State', cell: (run) => state(runState(run)) },
    { title: 'Result', kind: 'main minor', cell: (run) => h('div.line.muted', runResult(run)) },
    { title: 'Took', kind: 'number', cell: took },
  ], items, ({ id }) => id);
  return card('History', [items.length ? rows : nothing('No runs.'), pager(query, next)],
    items.length > 0 && h('span.muted', totalOf(runs, 'run')));
}
