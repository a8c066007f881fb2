// Charts over time. Positions are percentages, so they fit any width and their text keeps its size.

import { now } from '../api/status.js';
import { h, region, render } from '../lib/dom.js';
import { clockTime, dateAndTime, exactTime, number } from '../lib/format.js';

const HEIGHT = 132;

/**
 * Without `tickMs` the times are at no even distance, and the axis names only its ends.
 * `overall` is the figure that the legend gives while no moment is pointed at.
 * @typedef {{ name: string, tone: Tone, mark: View, values: (number | null)[], overall: string,
 *   isDashed?: boolean }} Series
 * @typedef {{ kind: 'bars' | 'lines', label: string, times: number[], tickMs?: number, series: Series[],
 *   format: (value: number) => string, axisFormat?: (value: number) => string }} Plot
 */

/** @param {number} fraction */
const percent = (fraction) => `${(fraction * 100).toFixed(2)}%`;

/** @param {number} ms */
const inFull = (ms) => dateAndTime(ms, now()).replace(/^\w+ /, '');

/** A round number at or above `value`, whose half is whole. @param {number} value */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [2, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= value) ?? value;
}

/** The first series lies at the bottom. @param {Plot} plot @param {number} top */
function bars({ times, series }, top) {
  return times.map((_, index) => {
    let y = HEIGHT;
    return series.map(({ values, tone }) => {
      const value = values[index];
      if (!value) return null;
      const height = Math.max((value / top) * HEIGHT, 2);
      y -= height;
      const x = percent((index + 0.14) / times.length);
      return h('rect.bar', { x, y, width: percent(0.72 / times.length), height, rx: 1, 'data-tone': tone });
    });
  });
}

/** @param {Plot} plot @param {number} top */
function lines({ times, series }, top) {
  const paths = series.map(({ values, tone, isDashed }) => {
    const points = values.flatMap((value, index) =>
      value === null ? [] : `${index + 0.5} ${HEIGHT - (value / top) * HEIGHT}`);
    const d = points.length > 0 && `M${points.join('L')}h.01`;
    return h('path.curve', { d, 'data-tone': tone, 'stroke-dasharray': isDashed && '4 4' });
  });
  return h('svg', { viewBox: `0 0 ${times.length} ${HEIGHT}`, preserveAspectRatio: 'none', height: HEIGHT }, paths);
}

/** Labels at round times. @param {Plot} plot */
function timeAxis({ times, tickMs }) {
  const y = HEIGHT + 18;
  if (!tickMs) {
    return [h('text', { y }, inFull(times[0])),
      h('text', { x: '100%', y, 'text-anchor': 'end' }, inFull(times[times.length - 1]))];
  }
  return times.map((ms, index) =>
    ms % tickMs === 0 && index > 2 && index < times.length - 2 &&
    h('text', { x: percent(index / times.length), y, 'text-anchor': 'middle' }, clockTime(ms)));
}

/** @param {Plot} plot @param {number | undefined} pointed */
function picture(plot, pointed) {
  const { kind, times, series, format, axisFormat = format } = plot;
  const heights = times.map((_, index) => {
    const values = series.map(({ values: all }) => all[index] ?? 0);
    return kind === 'bars' ? values.reduce((sum, value) => sum + value) : Math.max(...values);
  });
  const top = roundUp(Math.max(...heights));
  const grid = [0, 0.5, 1].map((part) => {
    const y = HEIGHT * (1 - part);
    return [
      h('line.grid', { x2: '100%', y1: y, y2: y }),
      h('text', { x: -8, y: y + 4, 'text-anchor': 'end' }, part ? axisFormat(top * part) : '0'),
    ];
  });
  return [
    pointed !== undefined &&
      h('rect.pointed', { x: percent(pointed / times.length), width: percent(1 / times.length), height: HEIGHT }),
    grid,
    timeAxis(plot),
    h('g', kind === 'bars' ? bars(plot, top) : lines(plot, top)),
  ];
}

/** @param {Plot} plot @param {number | undefined} pointed */
function legend({ label, times, tickMs, series, format }, pointed) {
  const entries = series.map(({ name, mark, values, overall }) => {
    const value = values[pointed ?? 0];
    const atPoint = value === null ? '–' : format(value);
    return h('span.state', mark, name, h('strong', pointed === undefined ? overall : atPoint));
  });
  const title = pointed === undefined ? label : `At ${(tickMs ? exactTime : inFull)(times[pointed])}`;
  return h('div.legend', h('h3', title), entries);
}

/** Gives a function that draws a plot and returns the chart's element. */
export function chart() {
  const element = region();
  /** @type {number | undefined} */
  let pointed;

  /** @param {Plot} plot */
  return function draw(plot) {
    const last = plot.times.length - 1;
    /** @param {number | undefined} index */
    function point(index) {
      pointed = index === undefined ? index : Math.min(Math.max(index, 0), last);
      draw(plot);
    }
    const props = {
      role: 'img',
      'aria-label': `${plot.label} over time. The arrow keys move through it.`,
      tabindex: 0,
      height: HEIGHT + 24,
      onpointermove(/** @type {PointerEvent & { currentTarget: Element }} */ { clientX, currentTarget }) {
        const { left, width } = currentTarget.getBoundingClientRect();
        point(Math.floor(((clientX - left) / width) * (last + 1)));
      },
      onkeydown(/** @type {KeyboardEvent} */ { key }) {
        if (key === 'ArrowLeft') point((pointed ?? last + 1) - 1);
        if (key === 'ArrowRight') point((pointed ?? last) + 1);
      },
      onpointerleave: () => point(undefined),
      onblur: () => point(undefined),
    };
    if (pointed !== undefined && pointed > last) pointed = last;
    render(element, h('div.chart', legend(plot, pointed), h('svg.plot', props, picture(plot, pointed))));
    return element;
  };
}

/**
 * A bar that is filled to a fraction. The figure has to stand beside it.
 * @param {number} fraction @param {Tone} tone
 */
export const meter = (fraction, tone) =>
  h('svg.meter', { 'aria-hidden': 'true', height: 6 },
    h('rect.track', { width: '100%', height: 6, rx: 3 }),
    fraction > 0 &&
      h('rect.bar', { width: percent(Math.min(Math.max(fraction, 0.04), 1)), height: 6, rx: 3, 'data-tone': tone }));

/** How much of a pool is in use. @param {Pool} pool */
export const load = ({ stats, max }) =>
  h('span.gauge',
    meter(stats.running / max, stats.running >= max ? 'warn' : 'busy'),
    h('span', number(stats.running), h('span.muted', ` of ${number(max)}`)));
