// A run's steps, and the items of those with `each`.

import { get } from '../api/client.js';
import { link, path } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { number, sentence } from '../lib/format.js';
import { card, nothing } from '../ui/blocks.js';
import { meter } from '../ui/chart.js';
import { pager } from '../ui/paging.js';
import { attemptState, isOpen, runResult, runState, state, stateIcon } from '../ui/state.js';
import { table } from '../ui/table.js';
import { countdown, took } from '../ui/time.js';

const ITEMS_SHOWN = 10;

/** @param {ItemCounts} counts */
const progress = ({ count, succeeded, failed }) => [
  meter(count ? (succeeded + failed) / count : 1, failed ? 'warn' : 'busy'),
  h('div.muted', `${number(succeeded)} of ${number(count)} succeeded`, failed > 0 && `, ${number(failed)} failed`),
];

/** @param {Run} run @param {number} step @returns {[string, View]} */
function standing(run, step) {
  if (isOpen(run) && run.step === step) {
    if (!run.waiting_until) return [runState(run), sentence(runState(run))];
    const lead = run.state === 'running' ? 'Awaits an answer; times out ' : 'Starts ';
    return ['waiting', [lead, countdown(run.waiting_until)]];
  }
  const last = run.attempts.findLast((attempt) => attempt.step === step);
  if (last) return [attemptState(last), sentence(attemptState(last))];
  return ['idle', run.state === 'succeeded' ? 'Not needed' : 'Not started'];
}

/** @param {Run} run */
export function stepsCard(run) {
  return run.step_names && card('Steps', h('ol.steps', run.step_names.map((name, index) => {
    const [word, text] = standing(run, index + 1);
    const counts = run.items?.find(({ step }) => step === index + 1);
    return h('li', stateIcon(word), h('div',
      h('div.name', name ?? `Step ${index + 1}`), h('div.muted', text), counts && progress(counts)));
  })));
}

/** @param {Run} run @param {URLSearchParams} query @returns {Promise<List<Run>> | undefined} */
export const readItems = (run, query) => run.items &&
  get(path`runs/${run.id}/items`, { limit: ITEMS_SHOWN, state: query.get('state'), cursor: query.get('cursor') });

/** @param {Run} run @param {List<Run> | undefined} page @param {URLSearchParams} query */
export function itemsCard(run, page, query) {
  if (!page) return null;
  const onlyFailed = query.has('state');
  const rows = table([
    { title: 'Item', cell: ({ id, item }) => h('a.name', { href: link.run(id) }, item) },
    (run.items ?? []).length > 1 && { title: 'Step', cell: ({ step }) => step },
    { title: 'State', cell: (item) => state(runState(item)) },
    { title: 'Result', kind: 'main', cell: (item) => h('div.line', runResult(item)) },
    { title: 'Took', kind: 'number', cell: took },
  ], page.items, ({ id }) => id);
  return card('Items', [page.items.length ? rows : nothing('There are none.'), pager(query, page.next)],
    h('a', { href: link.run(run.id) + (onlyFailed ? '' : '?state=failed') }, onlyFailed ? 'Show all' : 'Show failed'));
}
