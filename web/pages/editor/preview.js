import { preview, previewStored, scheduleOf } from '../../api/jobs.js';
import { h } from '../../lib/dom.js';
import * as json from '../../lib/json.js';
import { card, notice, nothing, padded } from '../../ui/blocks.js';
import { dueTimes } from '../../ui/due-times.js';
import { whileTyping } from '../../ui/typing.js';

// A change to any of these starts the schedule afresh.
const TIMING = ['at', 'in', 'every', 'mode', 'cron', 'dialect', 'timezone'];

/** @param {string} draft @param {Job} job */
function keepsTiming(draft, job) {
  // The zone moves an interval only if that is of whole days.
  const names = TIMING.filter((name) => name !== 'timezone' || job.cron || /d|w/i.test(job.every ?? ''));
  return job.state !== 'cancelled' &&
    names.every((name) => json.get(draft, [name]) === JSON.stringify(Reflect.get(job, name)));
}

/** @param {string} schedule @param {Job} [stored] @returns {Promise<View>} */
async function describe(schedule, stored) {
  const isKept = stored && keepsTiming(schedule, stored);
  if (isKept && !stored.cron && !stored.every && (stored.last_run || !['active', 'paused'].includes(stored.state))) {
    return nothing('Its time has passed, and saving does not run it again. Give it a new time or a delay for that.');
  }
  const times = await (isKept ? previewStored(schedule, stored) : preview(schedule));
  const isDelay = json.get(schedule, ['mode']) === '"fixed_delay"';
  return [
    h('p.summary', isKept && json.get(schedule, ['every']) ? (await preview(schedule)).summary : times.summary),
    !times.next.length && !isDelay && nothing('No due time is left.'),
    dueTimes(isDelay ? { ...times, next: times.next.slice(0, 1) } : times),
    isDelay && nothing('Further times count from the end of each run.'),
  ];
}

/**
 * Gives a function that takes the draft, and returns an element that follows its schedule.
 * @param {AbortSignal} signal @param {Job} [stored]
 */
export function livePreview(signal, stored) {
  const follow = whileTyping(signal, (schedule) => describe(schedule, stored));
  return (/** @type {string} */ draft) => {
    const hasDueTimes = !['manual', 'on_start'].some((name) => json.get(draft, [name]) === 'true') &&
      (json.get(draft, ['follows']) ?? 'null') === 'null';
    const isPaused = (json.get(draft, ['paused']) ?? String(stored?.state === 'paused')) === 'true';
    return card('Preview', [
      isPaused && padded(notice('warn', 'The job is paused, so nothing runs until it is resumed.')),
      hasDueTimes ? follow(scheduleOf(draft)) : nothing('It has no due times.'),
    ]);
  };
}
