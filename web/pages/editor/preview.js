import { onGridOf, preview, scheduleOf } from '../../api/jobs.js';
import { h } from '../../lib/dom.js';
import * as json from '../../lib/json.js';
import { card, nothing } from '../../ui/blocks.js';
import { dueTimes } from '../../ui/due-times.js';
import { whileTyping } from '../../ui/typing.js';

/**
 * Gives a function that takes the draft, and returns an element that follows its schedule.
 * @param {AbortSignal} signal @param {Job} [stored]
 */
export function livePreview(signal, stored) {
  const follow = whileTyping(signal, preview, (times) => [h('p.summary', times.summary), dueTimes(times)]);
  return (/** @type {string} */ draft) => {
    const schedule = scheduleOf(draft);
    const hasDueTimes = !['manual', 'on_start'].some((name) => json.get(draft, [name]) === 'true') &&
      (json.get(draft, ['follows']) ?? 'null') === 'null';
    const keepsGrid = stored && json.get(draft, ['every']) === JSON.stringify(stored.every) &&
      json.get(draft, ['at']) === JSON.stringify(stored.at);
    return card('Preview',
      hasDueTimes ? follow(keepsGrid ? onGridOf(schedule, stored) : schedule) : nothing('It has no due times.'));
  };
}
