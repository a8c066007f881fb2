// States of jobs, runs and pools. Each has a shape and a word as well as a colour.

import { h } from '../lib/dom.js';
import { capitalised, count, duration, sentence } from '../lib/format.js';
import { icon } from './icons.js';

/** @type {Record<string, [import('./icons.js').IconName, Tone]>} */
const LOOKS = {
  active: ['active', 'busy'],
  open: ['active', 'busy'],
  running: ['running', 'busy'],
  busy: ['running', 'busy'],
  stopped: ['power', 'quiet'],
  queued: ['clock', 'quiet'],
  waiting: ['clock', 'quiet'],
  idle: ['idle', 'quiet'],
  retrying: ['retry', 'warn'],
  paused: ['paused', 'warn'],
  late: ['clock', 'warn'],
  held: ['lock', 'warn'],
  closing: ['power', 'warn'],
  closed: ['power', 'bad'],
  up: ['active', 'good'],
  silent: ['warning', 'warn'],
  stopping: ['power', 'warn'],
  succeeded: ['succeeded', 'good'],
  delivered: ['succeeded', 'good'],
  alert: ['bell', 'bad'],
  failed: ['failed', 'bad'],
  cancelled: ['cancelled', 'quiet'],
  skipped: ['skipped', 'quiet'],
};

/** @param {string} name */
const lookOf = (name) => LOOKS[name] ?? LOOKS.idle;

/** @param {string} name */
export const stateIcon = (name) => icon(...lookOf(name));

/** @param {string} name */
export const state = (name) => h('span.state', stateIcon(name), sentence(name));

/** The state as a heading shows it. @param {string} name */
export const badge = (name) => h('span.badge', { 'data-tone': lookOf(name)[1] }, state(name));

/** @type {Record<string, string>} */
const REASONS = {
  overlap: 'The run before was unfinished',
  missed: 'Missed, and not caught up',
  paused: 'The job was paused',
  excepted: 'Left out by an exception',
  expired: 'Expired',
  superseded: 'Gave way to a newer run',
  timeout: 'Timed out',
  network: 'Network error',
  launch: 'Could not start',
  reported: 'Its worker reported a failure',
  items: 'Too many of its items failed',
  too_large: 'Its output was too large to hand on',
};

/** @param {string} reason */
const reasonInWords = (reason) => REASONS[reason] ?? sentence(reason);

/** @param {Run} run */
export const isOpen = (run) => ['queued', 'waiting', 'running', 'retrying'].includes(run.state);

/** A run that its job's pause holds is in no queue. @param {Run} run */
export const runState = (run) => (run.paused && run.state !== 'running' ? 'paused' : run.state);

/** @param {Run} run */
export const lateBy = ({ late_ms: ms }) => (ms === null ? null : duration(ms));

/** @param {Attempt} attempt */
export function attemptState({ outcome }) {
  if (outcome === null) return 'running';
  return outcome === 'succeeded' || outcome === 'cancelled' ? outcome : 'failed';
}

/** @param {Attempt} attempt */
function attemptResult({ status, exit_code: code, signal, error, outcome }) {
  if (status !== null) return `HTTP ${status}`;
  if (code !== null) return `Exit code ${code}`;
  if (signal !== null) return `Signal ${signal}`;
  return error ?? (outcome && !LOOKS[outcome] ? reasonInWords(outcome) : '');
}

/** With what there is to say of a reply, such as where it redirects. @param {Attempt} attempt */
export const attemptInFull = (attempt) =>
  (attempt.status !== null && attempt.error ? `${attemptResult(attempt)}: ${attempt.error}` : attemptResult(attempt));

/** How a run ended, or why it has not. @param {Run} run */
export function runResult({ reason, error, attempts, count: times }) {
  const last = attempts.at(-1);
  if (!reason || reason === last?.outcome) return last ? attemptResult(last) : capitalised(error ?? '');
  if (error) return last ? `${attemptResult(last)} · ${reasonInWords(reason)}` : capitalised(error);
  return reasonInWords(reason) + (times && times > 1 ? ` (${count(times, 'due time')})` : '');
}

/** @type {Record<string, string>} */
const HOLDS = {
  paused: 'The key is paused',
  retry_after: 'Its receiver asked to wait',
  timeouts: 'Its receiver keeps timing out',
};

/** @param {HeldKey} held */
export const holdInWords = ({ reason }) => HOLDS[reason] ?? `At its ${reason} limit`;

/** @param {Pool['per_key']} limits */
export const limitsInWords = ({ concurrency, rate }) =>
  [concurrency && `${concurrency} at once`, rate].filter(Boolean).join(', ');

/** @type {Record<string, string>} */
const MARKS = { succeeded: 'M0 3v8', failed: 'M-2 4l4 6m0-6-4 6', skipped: 'M0 7v.1', cancelled: 'M-1 7h2' };
const OPEN_MARK = 'M-1.5 4v6l3.5-3Z';
export const STRIP_LENGTH = 12;

/** Recent outcomes, with the newest on the right. @param {Pick<Run, 'state'>[]} runs Newest first. */
export function outcomeStrip(runs) {
  const states = runs.map((run) => run.state);
  const tally = [...new Set(states)].map((name) => `${states.filter((s) => s === name).length} ${name}`);
  const label = tally.join(', ') || 'No runs yet';
  const marks = Array.from({ length: STRIP_LENGTH }, (_, age) =>
    h('path', {
      d: states[age] ? (MARKS[states[age]] ?? OPEN_MARK) : MARKS.succeeded,
      transform: `translate(${(STRIP_LENGTH - age) * 8 - 4})`,
      'data-state': states[age] ?? 'none',
      'data-tone': lookOf(states[age])[1],
    }),
  );
  return h('svg.strip', { role: 'img', width: STRIP_LENGTH * 8, height: 14 }, h('title', label), marks);
}
