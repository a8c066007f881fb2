import { now } from '../api/status.js';
import { h } from '../lib/dom.js';
import { viewerZone, wallClock } from '../lib/format.js';
import { notice, padded } from './blocks.js';
import { moment } from './time.js';

/** In the schedule's zone, and in the viewer's if that is another. @param {Preview} preview */
export function dueTimes({ timezone, next, local, warnings }) {
  const isAbroad = timezone !== viewerZone;
  const heads = [timezone, isAbroad && 'Your time'].map((title) => title && h('th', { scope: 'col' }, title));
  const rows = next.map((instant, index) =>
    h('tr', h('td', wallClock(local[index], now())), isAbroad && h('td.muted', moment(instant))));
  return [
    rows.length > 0 && h('table.due-times', h('thead', h('tr', heads)), h('tbody', rows)),
    warnings.length > 0 && padded(warnings.map((warning) => notice('warn', warning))),
  ];
}
