// The last and the next 24 hours of the repeating jobs.

import { now } from '../../api/status.js';
import { h } from '../../lib/dom.js';
import { DAY, HOUR, MINUTE, clockTime, count, duration, someOf, span } from '../../lib/format.js';
import { empty, facts, jobLink, pageHeader } from '../../ui/blocks.js';
import { LABELS, filterBar } from '../../ui/filters.js';
import { live } from '../../ui/live.js';
import { pager, readPage, totalOf } from '../../ui/paging.js';
import { twoLines } from '../../ui/table.js';
import { SLOT_MS, laneOf, longestQuiet, slotsOf } from './spans.js';

const FILTERS = [{ name: 'prefix', label: 'Id starts with' }, LABELS];
// A lane is drawn with a unit for each minute.
const WIDTH = (2 * DAY) / MINUTE;
const HEIGHT = 24;
const NAMED_MAX = 5;

/** Each kind of span, with its name and its height: they differ in more than colour. */
const KINDS = /** @type {const} */ ([
  ['succeeded', 'Succeeded', 12], ['failed', 'Failed', 22], ['running', 'Running', 16], ['cancelled', 'Cancelled', 8],
  ['unstarted', 'Skipped or queued', 3], ['coming', 'To come', 12], ['unlisted', 'Too many to draw', 12],
]);

/** @param {number} ms @param {number} nowMs */
const xOf = (ms, nowMs) => Math.min(Math.max((ms - nowMs + DAY) / MINUTE, 0), WIDTH);

/** @param {number} from @param {number} to @param {number} top @param {number} height */
const box = (from, to, top, height) =>
  `M${from.toFixed(1)} ${top}H${(to + 0.1).toFixed(1)}v${height}H${from.toFixed(1)}Z`;

/** Every sixth hour of the viewer's clock. @param {number} nowMs */
function ticksOf(nowMs) {
  const firstMs = new Date(nowMs - DAY).setMinutes(60, 0, 0);
  return Array.from({ length: 48 }, (_, hour) => firstMs + hour * HOUR)
    .filter((ms) => new Date(ms).getHours() % 6 === 0);
}

/** @param {string} label @param {number} nowMs @param {View} marks */
const track = (label, nowMs, marks) =>
  h('svg', { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
    h('path.hours', { d: ticksOf(nowMs).map((ms) => `M${xOf(ms, nowMs)} 0V${HEIGHT}`).join('') }),
    h('path.now', { d: `M${WIDTH / 2} 0V${HEIGHT}` }),
    marks);

/** @param {import('./spans.js').Lane} lane @param {number} nowMs */
function jobRow({ job, spans, usualMs }, nowMs) {
  const groups = KINDS
    .map(([kind, name, height]) => ({ kind, name, height, own: spans.filter((it) => it.kind === kind) }))
    .filter(({ own }) => own.length);
  const marks = groups.map(({ kind, height, own }) => h('path.spans', {
    key: kind,
    'data-kind': kind,
    d: own.map(({ fromMs, toMs }) => box(xOf(fromMs, nowMs), xOf(toMs, nowMs), (HEIGHT - height) / 2, height)).join(''),
  }));
  const label = groups.map(({ kind, name, own }) => (kind === 'unlisted' ? name : `${name}: ${own.length}`)).join(', ');
  const takes = usualMs !== undefined && `Takes ${duration(usualMs)}`;
  const about = [job.state === 'paused' && 'Paused', takes, job.summary];
  return h('li', { key: job.id },
    h('div', twoLines(jobLink(job.id), about.filter(Boolean).join(' · '))),
    track(label || 'Nothing in these two days', nowMs, marks));
}

/** @param {ReturnType<typeof slotsOf>} slots @param {number} nowMs */
function loadRow(slots, nowMs) {
  const most = Math.max(...slots.map(({ ids }) => ids.size));
  const bars = slots.filter(({ ids }) => ids.size).map(({ atMs, ids }) => {
    const height = (ids.size / most) * HEIGHT;
    return box(xOf(atMs, nowMs), xOf(atMs + SLOT_MS, nowMs), HEIGHT - height, height);
  });
  const about = `Up to ${count(most, 'job')} in ten minutes`;
  return h('li', h('div', twoLines(h('span.name', 'Together'), about)),
    track(about, nowMs, h('path.spans', { 'data-kind': 'running', d: bars.join('') })));
}

/** @param {number} nowMs */
const axisRow = (nowMs) =>
  h('li.axis', { 'aria-hidden': 'true' }, h('div'), h('svg', { height: 30 },
    ticksOf(nowMs).filter((ms) => Math.abs(ms - nowMs) < DAY - HOUR).map((ms) =>
      h('text', { x: `${(xOf(ms, nowMs) / WIDTH) * 100}%`, y: 26 }, clockTime(ms))),
    h('text.now', { x: '50%', y: 10 }, 'Now')));

/** @param {ReturnType<typeof slotsOf>} slots @param {number} nowMs @param {number} constantCount */
function outlook(slots, nowMs, constantCount) {
  const ahead = slots.filter(({ atMs }) => atMs > nowMs);
  const busiest = ahead.reduce((most, slot) => (slot.ids.size > most.ids.size ? slot : most));
  const ids = [...busiest.ids];
  const quiet = longestQuiet(ahead);
  return facts([
    ['Busiest', ids.length > 1
      ? `${clockTime(busiest.atMs)}, with ${someOf(ids, NAMED_MAX)}`
      : 'No two jobs meet in the next 24 hours'],
    ['Quietest', quiet.lengthMs > 0 && `From ${clockTime(quiet.fromMs)}, for ${span(quiet.lengthMs)}`],
    ['Not counted', constantCount > 0 && `${count(constantCount, 'job')} with a run every ten minutes, or more often`],
  ]);
}

const legend = h('div.legend', KINDS.map(([kind, name, height]) =>
  h('span.state', h('svg', { width: 12, height: HEIGHT, 'aria-hidden': 'true' },
    h('path.spans', { 'data-kind': kind, d: box(3, 9, (HEIGHT - height) / 2, height) })), name)));

/** @param {CountedList<TimelineRow>} list @param {URLSearchParams} query */
function draw(list, query) {
  if (!list.items.length) return [h('div.card', empty('timeline', 'No repeating jobs here')), pager(query, list.next)];
  const nowMs = now();
  const lanes = list.items.map((job) => laneOf(job, nowMs));
  const slots = slotsOf(lanes, nowMs);
  const part = list.total > lanes.length ? `; this page sums up ${lanes.length} of them` : '';
  return [
    h('div.card.day',
      h('div.toolbar', h('span.muted', totalOf(list, 'repeating job'), part)),
      outlook(slots, nowMs, lanes.filter((lane) => lane.isConstant).length),
      h('ul.lanes', axisRow(nowMs), loadRow(slots, nowMs), lanes.map((lane) => jobRow(lane, nowMs))),
      legend),
    pager(query, list.next),
  ];
}

/** @param {Visit} visit */
export function timelinePage(visit) {
  const { query, signal } = visit;
  const results = live(signal, () => readPage('timeline', query), (list) => draw(list, query));
  const about = 'The last and the next 24 hours. A coming run is drawn as long as the job’s runs usually take.';
  return [pageHeader({ title: 'Timeline', about }), filterBar(visit, FILTERS, results.ask), results];
}
