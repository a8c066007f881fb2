import { now } from '../api/status.js';
import { h } from '../lib/dom.js';
import { SECOND, dateAndTime, duration, span } from '../lib/format.js';

/** @type {Record<string, (aheadMs: number) => string>} */
const TICKERS = {
  countdown: (ms) => (ms > 0 ? `in ${span(ms + SECOND - 1)}` : 'due now'),
  ago: (ms) => (ms > -SECOND ? 'just now' : `${span(-ms).split(' ')[0]} ago`),
  elapsed: (ms) => span(-ms),
};

/** @param {string} kind @returns {(instant: string) => View} */
const ticking = (kind) => (instant) => {
  const ms = Date.parse(instant);
  const props = { datetime: instant, title: dateAndTime(ms, now()), 'data-ticks': kind };
  return h('time', props, TICKERS[kind](ms - now()));
};

export const countdown = ticking('countdown');
export const ago = ticking('ago');
export const elapsed = ticking('elapsed');

/** A date and time in the viewer's zone. @param {string} instant */
export const moment = (instant) =>
  h('time', { datetime: instant, title: instant }, dateAndTime(Date.parse(instant), now()));

/** @typedef {{ started_at: string | null, finished_at: string | null }} Timed */

/** So far, if it has not ended. @param {Timed} timed */
export const tookMs = ({ started_at: start, finished_at: end }) =>
  start ? (end ? Date.parse(end) : now()) - Date.parse(start) : 0;

/** @param {Timed} timed */
export const took = (timed) =>
  timed.started_at && (timed.finished_at ? duration(tookMs(timed)) : elapsed(timed.started_at));

export function startTicking() {
  setInterval(() => {
    for (const element of document.querySelectorAll('time')) {
      const ticker = TICKERS[element.dataset.ticks ?? ''];
      const text = ticker?.(Date.parse(element.dateTime) - now());
      if (text && element.firstChild) element.firstChild.nodeValue = text;
    }
  }, SECOND);
}
