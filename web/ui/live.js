// Parts of a page that keep up with the server.

import { asProblem } from '../api/client.js';
import { feed } from '../api/events.js';
import { h, region, render } from '../lib/dom.js';
import { SECOND, capitalised } from '../lib/format.js';
import { empty, pageHeader } from './blocks.js';

const REST_MIN_MS = SECOND;
const REST_MAX_MS = 10 * SECOND;
// A query that is slow rests longer, so that an open tab costs a busy server little.
const REST_PER_LOAD = 15;
// Time alone changes some things, such as what is late.
const QUIET_MS = 15 * SECOND;

/**
 * Calls `load` now, and again after changes, never twice at once. `refresh` skips the rest.
 * @param {AbortSignal} signal @param {(isCurrent: () => boolean) => Promise<void>} load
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
    await load(() => !signal.aborted && !isStale).finally(() => (isLoading = false));
    const costMs = performance.now() - startedAt;
    const restMs = Math.min(Math.max(costMs * REST_PER_LOAD, REST_MIN_MS), REST_MAX_MS);
    restsUntil = performance.now() + restMs;
    if (isStale) loadIn(0);
    else loadIn(hasChanged ? restMs : QUIET_MS);
  }

  signal.addEventListener('abort', () => clearTimeout(timer));
  feed.addEventListener('change', onChange, { signal });
  feed.addEventListener('stale', refresh, { signal });
  refresh();
  return refresh;
}

/** @param {import('../api/client.js').Problem} problem */
const failure = ({ status, message }) =>
  h('div.card', status === 404
    ? empty('search', 'Not found', capitalised(message))
    : empty('warning', 'This cannot be shown', capitalised(message)));

const loading = h('div.card.loading', { role: 'status', 'aria-label': 'Loading' });

/**
 * An element that shows what `load` gives. While the server is away it keeps what it last showed.
 * @template T @param {AbortSignal} signal @param {() => Promise<T>} load @param {(data: T) => View} draw
 * @param {string} [title] If it is a whole page, the heading to put over a failure.
 */
export function live(signal, load, draw, title) {
  const element = region();
  let hasData = false;
  render(element, loading);
  const refresh = watch(signal, async (isCurrent) => {
    try {
      const data = await load();
      if (!isCurrent()) return;
      hasData = true;
      render(element, draw(data));
    } catch (error) {
      const problem = asProblem(error);
      if (!isCurrent() || (hasData && problem.isPassing)) return;
      render(element, [title && pageHeader({ title }), failure(problem)]);
    }
  });
  return Object.assign(element, { refresh });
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
