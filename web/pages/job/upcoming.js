import { asProblem } from '../../api/client.js';
import { onGridOf, preview, scheduleOf } from '../../api/jobs.js';
import { card } from '../../ui/blocks.js';
import { dueTimes } from '../../ui/due-times.js';

/** @param {Job} job @param {string} definition */
export async function readUpcoming(job, definition) {
  if (!job.next_run_at || !(job.cron || job.every || job.at)) return null;
  try {
    const times = await preview(onGridOf(scheduleOf(definition), job));
    // How many of `times` are left is not known here, and a fixed delay counts from each run's end.
    const onlyFirstIsSure = job.times || job.effective.mode === 'fixed_delay';
    return onlyFirstIsSure ? { ...times, next: times.next.slice(0, 1) } : times;
  } catch (error) {
    // A stored schedule may be one that the server would no longer take, such as past its `until`.
    if (asProblem(error).status === 422) return null;
    throw error;
  }
}

/** @param {Preview | null} times */
export const upcoming = (times) => times?.next.length ? card('Next due times', dueTimes(times)) : null;
