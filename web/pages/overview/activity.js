// The charts of runs and of lateness.

import { get } from '../../api/client.js';
import { link } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { HOUR, MINUTE, clockTime, duration, number, roughNumber, sentence } from '../../lib/format.js';
import { card, nothing } from '../../ui/blocks.js';
import { segments } from '../../ui/buttons.js';
import { chart } from '../../ui/chart.js';
import { icon } from '../../ui/icons.js';
import { live } from '../../ui/live.js';
import { stateIcon } from '../../ui/state.js';

/** @typedef {import('../../ui/chart.js').Series} Series */

/** How far apart the labels of each span's time axis are. @type {Record<string, number>} */
const TICKS_MS = { '15m': 5 * MINUTE, '1h': 15 * MINUTE, '24h': 6 * HOUR };
const SPANS = Object.keys(TICKS_MS);

/** @param {Bucket[]} buckets @param {'failed' | 'succeeded' | 'skipped'} name @param {Tone} tone @returns {Series} */
function outcome(buckets, name, tone) {
  const values = buckets.map((bucket) => bucket[name]);
  const overall = number(values.reduce((a, b) => a + b, 0));
  return { name: sentence(name), tone, mark: stateIcon(name), values, overall };
}

/** @param {(number | null)[]} values @param {string} name @param {boolean} isDashed @returns {Series} */
function percentile(values, name, isDashed) {
  const tone = isDashed ? 'quiet' : 'busy';
  const known = values.filter((value) => value !== null);
  const overall = known.length ? `up to ${duration(Math.max(...known))}` : '–';
  return { name, tone, mark: icon(isDashed ? 'dashes' : 'stroke', tone), values, overall, isDashed };
}

/** @param {Visit} visit */
export function activity({ query, signal }) {
  const [runs, lateness] = [chart(), chart()];
  const span = () => SPANS.find((name) => name === query.get('span')) ?? '1h';

  /** @param {string} name */
  function choose(name) {
    query.set('span', name);
    history.replaceState(null, '', link.here(query));
    element.ask();
  }

  /** @param {{ items: Bucket[], counted_since: string }} reply */
  function draw({ items, counted_since: since }) {
    const axis = { times: items.map(({ at }) => Date.parse(at)), tickMs: TICKS_MS[span()] };
    const charts = h('div.charts',
      runs({
        ...axis,
        kind: 'bars',
        label: 'Runs',
        format: number,
        axisFormat: roughNumber,
        series: [
          outcome(items, 'failed', 'bad'), outcome(items, 'succeeded', 'good'), outcome(items, 'skipped', 'quiet'),
        ],
      }),
      lateness({
        ...axis,
        kind: 'lines',
        label: 'Lateness',
        format: duration,
        series: [
          percentile(items.map((bucket) => bucket.late_p50_ms), 'Median', false),
          percentile(items.map((bucket) => bucket.late_p99_ms), '99th', true),
        ],
      }));
    const caveat = items[0].at < since &&
      nothing(`Counts before ${clockTime(Date.parse(since))} may leave out failures that were retried or cleaned up.`);
    return card('Activity', [charts, caveat],
      segments('Span', SPANS.map((name) => [name, name]), span(), choose));
  }

  const element = live(signal, () => get('activity', { span: span() }), draw);
  return element;
}
