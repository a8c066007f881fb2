// A job as text, which keeps its payload as it was written.

import { path } from '../lib/address.js';
import * as json from '../lib/json.js';
import { get, read } from './client.js';
import { may } from './session.js';

const READ_ONLY = [
  'state', 'cancelled_by', 'summary', 'next_run_at', 'last_run', 'set', 'version', 'created_at', 'updated_at',
  'effective', 'paused_until', 'ping', 'pinged_at',
];
// Labels choose a job's calendars.
const SCHEDULE = [
  'at', 'in', 'every', 'mode', 'cron', 'timezone', 'dialect', 'until', 'times', 'except', 'jitter', 'labels',
];

/** The job that holds an alert's deliveries, which is changed only through the alert. @param {{ id: string }} job */
export const isAlert = ({ id }) => id.startsWith('alert~');

/** @param {Job} job */
export const mayChange = (job) => may([job, ...(job.steps ?? [])].some(({ command }) => command) ? 'admin' : 'write');

/** @param {string} id @returns {Promise<{ job: Job, definition: string }>} */
export async function readJob(id) {
  const { text } = await read(path`jobs/${id}`);
  return { job: JSON.parse(text), definition: json.omit(text, READ_ONLY) };
}

/** @param {string} definition */
export const scheduleOf = (definition) => json.only(definition, SCHEDULE);

/** The header that refuses a write if the job has changed since. @param {{ version: number }} job */
export const ifUnchanged = ({ version }) => ({ 'If-Match': `"${version}"` });

/** @param {string} schedule @returns {Promise<Preview>} */
export const preview = async (schedule) => JSON.parse((await read('preview', { method: 'POST', body: schedule })).text);

/**
 * The preview of a stored job whose timing stays. It keeps its grid, and its runs so far count.
 * @param {string} schedule @param {Job} job @returns {Promise<Preview>}
 */
export async function previewStored(schedule, { next_run_at: nextRun, effective }) {
  const isDelay = effective.mode === 'fixed_delay';
  const anchor = isDelay ? nextRun : effective.grid_at;
  const times = await preview(anchor ? json.set(schedule, ['at'], JSON.stringify(anchor)) : schedule);
  const left = Number(json.get(schedule, ['times']) ?? Infinity) - effective.runs_counted;
  // A fixed delay counts from each run's end, so only its first time is known.
  const known = Math.min(Math.max(left, 0), isDelay ? Number(Boolean(nextRun)) : Infinity);
  return { ...times, next: times.next.slice(0, known) };
}

/**
 * Yields the pages of a search, each of which has looked at a further part of the jobs.
 * @param {{ q: string } | { secret: string }} wish @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<List<Job>>}
 */
export async function* searchJobs(wish, signal) {
  let cursor = null;
  do {
    /** @type {List<Job>} */
    const page = await get('search', { ...wish, limit: 50, cursor }, signal);
    yield page;
    cursor = page.next;
  } while (cursor);
}
