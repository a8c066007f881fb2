// The chart of how long a job's latest runs took.

import { get } from '../../api/client.js';
import { path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { count, duration, median, sentence } from '../../lib/format.js';
import { card, padded } from '../../ui/blocks.js';
import { chart } from '../../ui/chart.js';
import { stateIcon } from '../../ui/state.js';
import { tookMs } from '../../ui/time.js';

const RUNS_MAX = 50;

/** Oldest first. @param {string} id @returns {Promise<Run[]>} */
export async function readEndedRuns(id) {
  /** @type {List<Run>} */
  const { items } = await get(path`jobs/${id}/runs`, { state: 'succeeded,failed', limit: RUNS_MAX });
  return items.filter((run) => run.started_at).reverse();
}

/** @param {Run[]} runs @param {string} name @param {Tone} tone @returns {import('../../ui/chart.js').Series} */
function series(runs, name, tone) {
  const values = runs.map((run) => (run.state === name ? Math.max(tookMs(run), 1) : null));
  const known = values.filter((value) => value !== null);
  const overall = known.length ? `usually ${duration(median(known))}` : '–';
  return { name: sentence(name), tone, mark: stateIcon(name), values, overall };
}

/** Gives a function that draws the card. */
export function durations() {
  const draw = chart();
  return (/** @type {Run[]} */ runs) => runs.length > 1 && card('Durations', padded(draw({
    kind: 'bars',
    label: 'Time taken',
    times: runs.map((run) => Date.parse(run.due_at)),
    format: duration,
    series: [series(runs, 'succeeded', 'good'), series(runs, 'failed', 'bad')],
  })), h('span.muted', `The last ${count(runs.length, 'run')}`));
}
