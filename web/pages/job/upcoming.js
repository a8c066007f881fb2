import { previewStored, scheduleOf } from '../../api/jobs.js';
import { asProblem } from '../../api/problem.js';
import { card } from '../../ui/blocks.js';
import { dueTimes } from '../../ui/due-times.js';

/** @param {Job} job @param {string} definition */
export async function readUpcoming(job, definition) {
  if (!job.next_run_at || !(job.cron || job.every || job.at)) return null;
  try {
    return await previewStored(scheduleOf(definition), job);
  } catch (error) {
    // A stored schedule may be one that the server would no longer take, such as past its `until`.
    if (asProblem(error).status === 422) return null;
    throw error;
  }
}

/** @param {Preview | null} times */
export const upcoming = (times) => times?.next.length ? card('Next due times', dueTimes(times)) : null;
