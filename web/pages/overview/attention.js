// What an operator should look at first.

import { get } from '../../api/client.js';
import { isAlert } from '../../api/jobs.js';
import { now } from '../../api/status.js';
import { link } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { DAY, MINUTE, count, number } from '../../lib/format.js';
import { card, idText } from '../../ui/blocks.js';
import { button } from '../../ui/buttons.js';
import { icon } from '../../ui/icons.js';
import { holdInWords, runResult, state } from '../../ui/state.js';
import { ago, countdown, elapsed } from '../../ui/time.js';
import { dismiss, isDismissed } from './dismissed.js';

// As an alert's `late_after`.
const LATE_MS = MINUTE;
const SHOWN_MAX = 3;
const RUNS_READ = 50;

/**
 * @typedef {{ state: string, name: string, href: string, detail: View, when?: View,
 *   dismiss?: () => void }} Concern
 */
/** @typedef {{ items: Concern[], more: string, href: string }} Group */

/** The first run of each job. @param {Run[]} runs */
const oneForEachJob = (runs) => runs.filter((run, index) => runs.findIndex(({ job }) => job === run.job) === index);

/** @param {Run[]} runs @param {string} name @param {(run: Run) => Omit<Concern, 'state' | 'name' | 'href'>} describe */
const runConcerns = (runs, name, describe) =>
  oneForEachJob(runs).map((run) => ({ state: name, name: run.job, href: link.run(run.id), ...describe(run) }));

/**
 * Reads on past runs that are no concern, which would otherwise hide the rest.
 * @param {number} stored How many there may be at all. @param {Query} query @param {(run: Run) => boolean} matters
 * @param {(run: Run) => boolean} [isPastAll] Whether no later run in the list can matter.
 */
async function readRuns(stored, query, matters, isPastAll = () => false) {
  /** @type {Run[]} */
  let found = [];
  let cursor = null;
  for (const limit of stored ? [RUNS_READ, 1000, 1000] : []) {
    /** @type {List<Run>} */
    const { items, next } = await get('runs', { ...query, limit, cursor });
    found = oneForEachJob([...found, ...items.filter(matters)]);
    if (!next || found.length > SHOWN_MAX || items.every(isPastAll)) break;
    cursor = next;
  }
  return found;
}

/** Jobs, but not alerts, whose latest outcome is a failure. @param {Status} status @returns {Promise<Group>} */
async function failures({ runs }) {
  const query = { state: 'failed', latest: true };
  const isOld = (/** @type {Run} */ run) => Date.parse(run.finished_at ?? '') < now() - DAY;
  const matters = (/** @type {Run} */ run) => !isOld(run) && !isDismissed(run) && !isAlert({ id: run.job });
  const failed = await readRuns(runs.failed, query, matters, isOld);
  const items = runConcerns(failed, 'failed', (run) =>
    ({ detail: runResult(run), when: ago(run.finished_at ?? ''), dismiss: () => dismiss(run) }));
  return { items, more: 'All jobs whose last run failed', href: link.runs(query) };
}

/** @param {Status} status @returns {Promise<Group>} */
async function lateRuns({ runs }) {
  const query = { state: 'queued', sort: 'oldest_due', until: new Date(now() - LATE_MS).toISOString() };
  const items = runConcerns(await readRuns(runs.queued, query, (run) => !run.paused), 'late', (run) => ({
    detail: `Queued in the pool ${run.pool}`,
    when: ['for ', elapsed(run.due_at)],
  }));
  return { items, more: 'All queued runs', href: link.runs({ state: 'queued' }) };
}

/** @param {Status} status @returns {Promise<Group>} */
async function retries({ runs }) {
  const retrying = await readRuns(runs.retrying, { state: 'retrying' }, (run) => !run.paused);
  const items = runConcerns(retrying, 'retrying', (run) => ({
    detail: `${runResult(run)}, after ${count(run.attempts.at(-1)?.number ?? 0, 'attempt')}`,
    when: run.next_attempt_at && countdown(run.next_attempt_at),
  }));
  return { items, more: 'All retrying runs', href: link.runs({ state: 'retrying' }) };
}

/** @param {Status} status @returns {Promise<Group>} */
async function pausedJobs({ jobs }) {
  /** @type {Job[]} */
  const paused = jobs.paused
    ? (await get('jobs', { state: 'paused', limit: Math.min(jobs.paused, SHOWN_MAX + 1) })).items
    : [];
  const items = paused.map(({ id, summary }) => ({ state: 'paused', name: id, href: link.job(id), detail: summary }));
  return { items, more: `All ${number(jobs.paused)} paused jobs`, href: link.jobs({ state: 'paused' }) };
}

/** @param {number} queued */
const withQueued = (queued) => (queued ? `, with ${number(queued)} queued` : '');

/** @param {Pool[]} pools @returns {Group} */
function heldKeys(pools) {
  const items = pools.flatMap(({ name, held_keys: keys }) => keys.map((held) => ({
    state: 'held',
    name: held.key + (held.path ?? ''),
    href: link.pool(name),
    detail: `${holdInWords(held)}, in the pool ${name}${withQueued(held.queued)}`,
    when: held.until && ['ends ', countdown(held.until)],
  })));
  return { items, more: `All ${number(items.length)} held keys`, href: '#/pools' };
}

/** @param {Pool[]} pools @returns {Group} */
function stoppedPools(pools) {
  const items = pools.filter((pool) => pool.state !== 'open').map(({ name, state: poolState, stats }) =>
    ({ state: poolState, name, href: link.pool(name), detail: `A pool${withQueued(stats.queued)}` }));
  return { items, more: `All ${number(items.length)} pools that are not open`, href: '#/pools' };
}

/** @param {Alert[]} alerts @returns {Group} */
function failingAlerts(alerts) {
  const href = '#/settings/alerts';
  const items = alerts.flatMap(({ name, last_delivery: last }) =>
    (last?.error ? { state: 'alert', name, href, detail: `Not delivered: ${last.error}`, when: ago(last.at) } : []));
  return { items, more: `All ${number(items.length)} alerts that fail`, href };
}

/** @param {Status} status @param {Pool[]} pools @param {Alert[] | null} alerts */
export const readConcerns = (status, pools, alerts) =>
  Promise.all([
    failingAlerts(alerts ?? []), failures(status), lateRuns(status), retries(status), heldKeys(pools),
    stoppedPools(pools), pausedJobs(status),
  ]);

/** @param {Concern} concern */
const row = ({ state: word, name, href, detail, when, dismiss: act }) =>
  h('li', { key: `${word} ${name}` },
    h('a', { href },
      state(word), h('span.name.line', idText(name)), h('span.line.muted', detail), h('span.muted', when)),
    act && button('', act, { icon: 'close', look: 'plain', label: `Dismiss the failure of ${name}` }));

/** @param {Group[]} groups */
export function attention(groups) {
  const rows = groups.map(({ items, more, href }) => [
    items.slice(0, SHOWN_MAX).map(row),
    items.length > SHOWN_MAX && h('li.more', { key: href }, h('a', { href }, more)),
  ]);
  return groups.some(({ items }) => items.length)
    ? card('Needs attention', h('ul.concerns', rows))
    : h('p.card.all-clear', icon('succeeded', 'good'), 'Nothing needs attention.');
}
