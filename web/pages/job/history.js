import { link } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { card, none, nothing } from '../../ui/blocks.js';
import { meter } from '../../ui/chart.js';
import { runResult, state } from '../../ui/state.js';
import { pager, table } from '../../ui/table.js';
import { moment, took, tookMs } from '../../ui/time.js';

/** @param {List<Run>} runs @param {URLSearchParams} query */
export function history({ items, next }, query) {
  const longestMs = Math.max(1, ...items.map(tookMs));
  /** @param {Run} run */
  const duration = (run) =>
    run.started_at ? h('span.gauge', meter(tookMs(run) / longestMs, 'busy'), h('span', took(run))) : none;
  const rows = table([
    { title: 'Due', cell: (run) => h('a', { href: link.run(run.id) }, moment(run.due_at)) },
    { title: 'State', cell: (run) => state(run.state) },
    { title: 'Result', kind: 'main minor', cell: (run) => h('div.line.muted', runResult(run)) },
    { title: 'Took', kind: 'number', cell: duration },
  ], items, ({ id }) => id);
  return card('History', [items.length ? rows : nothing('No runs.'), pager(query, next)]);
}
