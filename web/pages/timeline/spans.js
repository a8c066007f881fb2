// When each job is at work, and how many are at once.

import { DAY, MINUTE, median } from '../../lib/format.js';

export const SLOT_MS = 10 * MINUTE;

/** @typedef {{ fromMs: number, toMs: number, kind: string }} Span */
/** @typedef {{ job: TimelineRow, spans: Span[], usualMs: number | undefined, isConstant: boolean }} Lane */

/** @param {TimelineRow['runs'][number]} run @param {number} nowMs @returns {Span} */
function spanOf({ state, due_at: due, started_at: start, finished_at: end }, nowMs) {
  const fromMs = Date.parse(start ?? due);
  const toMs = !start ? fromMs : end ? Date.parse(end) : nowMs;
  const kind = !start && state !== 'failed' ? 'unstarted' : end ? state : 'running';
  return { fromMs, toMs, kind };
}

/** A coming run is taken to last as long as the job's usually do. @param {TimelineRow} job @param {number} nowMs */
export function laneOf(job, nowMs) {
  const past = job.runs.map((run) => spanOf(run, nowMs));
  const ended = past.filter(({ kind }, index) => job.runs[index].started_at && kind !== 'running');
  const usualMs = ended.length ? median(ended.map(({ fromMs, toMs }) => toMs - fromMs)) : undefined;
  const coming = job.next.map(Date.parse).map((fromMs) => ({ fromMs, toMs: fromMs + (usualMs ?? 0), kind: 'coming' }));
  const spans = [...past, ...coming].filter(({ toMs }) => toMs >= nowMs - DAY);
  const firstMs = Math.max(nowMs - DAY, Date.parse(job.created_at));
  if (job.has_earlier) spans.push({ fromMs: firstMs, toMs: past[past.length - 1].fromMs, kind: 'unlisted' });
  if (job.has_later) spans.push({ fromMs: coming[coming.length - 1].fromMs, toMs: nowMs + DAY, kind: 'unlisted' });
  return { job, spans, usualMs, isConstant: job.next.length >= DAY / SLOT_MS };
}

/**
 * The ids of the jobs that are at work in each slot. Jobs that run in every slot would only blur it.
 * @param {Lane[]} lanes @param {number} nowMs @returns {{ atMs: number, ids: Set<string> }[]}
 */
export function slotsOf(lanes, nowMs) {
  const first = Math.floor((nowMs - DAY) / SLOT_MS);
  const slots = Array.from({ length: (2 * DAY) / SLOT_MS + 1 }, (_, index) =>
    ({ atMs: (first + index) * SLOT_MS, ids: new Set() }));
  for (const { job, spans } of lanes.filter((lane) => !lane.isConstant)) {
    for (const { fromMs, toMs } of spans.filter(({ kind }) => kind !== 'unstarted' && kind !== 'unlisted')) {
      const [from, to] = [fromMs, toMs].map((ms) => Math.floor(ms / SLOT_MS) - first);
      for (const slot of slots.slice(Math.max(from, 0), to + 1)) slot.ids.add(job.id);
    }
  }
  return slots;
}

/** The longest run of slots without work. @param {ReturnType<typeof slotsOf>} slots */
export function longestQuiet(slots) {
  let longest = { fromMs: 0, lengthMs: 0 };
  let lengthMs = 0;
  for (const { atMs, ids } of slots) {
    lengthMs = ids.size ? 0 : lengthMs + SLOT_MS;
    if (lengthMs > longest.lengthMs) longest = { fromMs: atMs + SLOT_MS - lengthMs, lengthMs };
  }
  return longest;
}
