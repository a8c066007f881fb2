import { h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { meter } from './chart.js';

/** How much of a pool is in use. @param {Pool} pool */
export const load = ({ stats, max }) =>
  h('span.gauge',
    meter(stats.running / max, stats.running >= max ? 'warn' : 'busy'),
    h('span', number(stats.running), h('span.muted', ` of ${number(max)}`)));
