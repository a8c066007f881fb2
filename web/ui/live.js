// Parts of a page that keep up with the server.

import { feed, isOffline } from '../api/events.js';
import { asProblem } from '../api/problem.js';
import { now } from '../api/status.js';
import { h, region, render } from '../lib/dom.js';
import { SECOND, capitalised, exactTime } from '../lib/format.js';
import { empty, notice, pageHeader } from './blocks.js';

const REST_MIN_MS = SECOND;
const REST_MAX_MS = 10 * SECOND;
// A query that is slow rests longer, so that an open tab costs a busy server little.
const REST_PER_LOAD = 15;
// Time alone changes some things, such as what is late.
const QUIET_MS = 15 * SECOND;
const RETRY_MS = 2 * SECOND;

/**
 * Calls `load` now, and again after changes, never twice at once. `refresh` skips the rest. A load
 * that gives false is tried again soon.
 * @param {AbortSignal} signal @param {(isCurrent: () => boolean) => Promise<boolean | void>} load
 */
export function watch(signal, load) {
  let timer = 0;
  let restsUntil = 0;
  let isLoading = false;
  let hasChanged = false;
  let isStale = false;

  /** @param {number} delayMs */
  function loadIn(delayMs) {
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(() => document.hidden || refresh(), delayMs);
  }

  function onChange() {
    hasChanged = true;
    if (!isLoading) loadIn(restsUntil - performance.now());
  }

  async function refresh() {
    isStale = isLoading;
    if (isLoading || signal.aborted) return;
    isLoading = true;
    hasChanged = false;
    const startedAt = performance.now();
    const hasWorked = await load(() => !signal.aborted && !isStale).finally(() => (isLoading = false));
    const costMs = performance.now() - startedAt;
    const restMs = Math.min(Math.max(costMs * REST_PER_LOAD, REST_MIN_MS), REST_MAX_MS);
    restsUntil = performance.now() + restMs;
    if (isStale) loadIn(0);
    else if (hasWorked === false) loadIn(Math.max(restMs, RETRY_MS));
    else loadIn(hasChanged ? restMs : QUIET_MS);
  }

  signal.addEventListener('abort', () => clearTimeout(timer));
  feed.addEventListener('change', onChange, { signal });
  feed.addEventListener('stale', refresh, { signal });
  refresh();
  return refresh;
}

/** @param {import('../api/problem.js').Problem} problem */
const failure = ({ status, message }) =>
  h('div.card', status === 404
    ? empty('search', 'Not found', capitalised(message))
    : empty('warning', 'This cannot be shown', capitalised(message)));

const loading = h('div.card.loading', { role: 'status', 'aria-label': 'Loading' });

/**
 * An element that shows what `load` gives. While the server is away it keeps what it last showed,
 * and says so. Call `ask` when `load` will ask something else, which the old data does not answer.
 * @template T @param {AbortSignal} signal @param {() => Promise<T>} load @param {(data: T) => View} draw
 * @param {string} [title] If it is a whole page, the heading to put over a failure.
 */
export function live(signal, load, draw, title) {
  const element = region();
  /** @type {{ view: View, atMs: number } | null} */
  let last = null;

  /** @param {import('../api/problem.js').Problem} problem */
  function inPlaceOfAnswer(problem) {
    if (!last || !problem.isPassing) return [title && pageHeader({ title }), failure(problem)];
    const age = `This is from ${exactTime(last.atMs)}, and could not be refreshed. ${capitalised(problem.message)}`;
    return [!isOffline() && notice('warn', age), last.view];
  }

  render(element, loading);
  const refresh = watch(signal, async (isCurrent) => {
    const answer = await load().then((data) => ({ data }), asProblem);
    if (!isCurrent()) return true;
    if ('data' in answer) last = { view: draw(answer.data), atMs: now() };
    else if (!answer.isPassing) last = null;
    element.ariaBusy = null;
    render(element, 'data' in answer ? last?.view : inPlaceOfAnswer(answer));
    return 'data' in answer || !answer.isPassing;
  });

  function ask() {
    last = null;
    element.ariaBusy = 'true';
    refresh();
  }
  return Object.assign(element, { refresh, ask });
}

/**
 * As `live`, but it stops at the first answer: for a form, which a refresh would empty.
 * @template T @param {AbortSignal} signal @param {() => Promise<T>} load @param {(data: T) => View} draw
 * @param {string} [title] If it is a whole page, the heading to put over a failure.
 */
export function once(signal, load, draw, title) {
  const answered = new AbortController();
  return live(AbortSignal.any([signal, answered.signal]), load, (data) => {
    answered.abort();
    return draw(data);
  }, title);
}
