import { h } from '../lib/dom.js';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5Z';

// Strokes on a grid of 16.
const PATHS = {
  succeeded: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  failed: `${RING}M5.9 5.9l4.2 4.2m0-4.2-4.2 4.2`,
  cancelled: `${RING}M3.7 12.3l8.6-8.6`,
  paused: `${RING}M6.5 6v4m3-4v4`,
  running: `${RING}M6.8 5.8v4.4L10.3 8Z`,
  clock: `${RING}M8 4.75V8l2.2 1.4`,
  info: `${RING}M8 7.5v3.3M8 5.2v.1`,
  active: `${RING}M8 6.7a1.3 1.3 0 1 0 0 2.6a1.3 1.3 0 0 0 0-2.6Z`,
  idle: RING,
  skipped: 'M3 4l4 4-4 4m6-8 4 4-4 4',
  retry: 'M13.5 8a5.5 5.5 0 1 1-1.9-4.2L13.5 5.5m0-3.3v3.3h-3.3',
  warning: 'M8 2.2l6.3 11.1H1.7ZM8 6.6v3M8 11.4v.1',
  overview: 'M1.5 8.5h3l2-5.5 3 10 2-4.5h3',
  jobs: 'M2.5 3.5h11v10h-11ZM2.5 6.75h11M5.5 2v2.5m5-2.5v2.5',
  timeline: 'M2 4h6M6 8h8M3.5 12h5',
  runs: 'M6.5 4h7.5M6.5 8H14M6.5 12H14M2.5 4h1m-1 4h1m-1 4h1',
  pools: 'M8 2l6 3-6 3-6-3ZM2 8.2l6 3 6-3M2 11.2l6 3 6-3',
  settings: 'M2 4.5h7m3 0h2M2 11.5h2m3 0h7M10.5 3a1.5 1.5 0 1 0 0 3a1.5 1.5 0 0 0 0-3Z' +
    'M5.5 10a1.5 1.5 0 1 0 0 3a1.5 1.5 0 0 0 0-3Z',
  stroke: 'M1.5 8h13',
  dashes: 'M1.5 8H4m3 0h2m3 0h2.5',
  play: 'M4.5 3v10l8.5-5Z',
  pause: 'M5.5 3.5v9m5-9v9',
  power: 'M8 2v5.5M4.7 4a5.4 5.4 0 1 0 6.6 0',
  plus: 'M8 3v10M3 8h10',
  close: 'M4 4l8 8m0-8-8 8',
  edit: 'M2.5 13.5l.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8Z',
  copy: 'M5.5 5.5h8v8h-8ZM10.5 3V2.5h-8v8H3',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  import: 'M8 2v8M5 7l3 3 3-3M2.5 11v2.5h11V11',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9ZM10.4 10.4l3.3 3.3',
  left: 'M10 3.5 5.5 8l4.5 4.5',
  right: 'M6 3.5 10.5 8 6 12.5',
  bell: 'M2.5 11.5h11L12 9.3V6.5a4 4 0 0 0-8 0v2.8ZM6.7 14h2.6',
  key: 'M5 8a3 3 0 1 0 0 6a3 3 0 0 0 0-6ZM7.2 8.8 13.5 2.5M11 5l2 2',
  lock: 'M3.5 7h9v6.5h-9ZM5.5 7V5a2.5 2.5 0 0 1 5 0v2',
  theme: 'M13.5 9.6A5.8 5.8 0 1 1 6.4 2.5a5 5 0 0 0 7.1 7.1Z',
  leave: 'M6.5 2.5h-4v11h4M6.5 8H14m-3-3 3 3-3 3',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name @param {Tone} [tone] */
export const icon = (name, tone) =>
  h('svg.icon', { viewBox: '0 0 16 16', 'aria-hidden': 'true', 'data-tone': tone }, h('path', { d: PATHS[name] }));
