// Says so when repeating jobs have no alert.

import { filtersOf, tellsOfFailures, watches } from '../../api/alerts.js';
import { get } from '../../api/client.js';
import { h } from '../../lib/dom.js';
import { MINUTE, someOf } from '../../lib/format.js';
import { notice } from '../../ui/blocks.js';

const JOBS_READ = 500;
const NAMED_MAX = 3;

/** @param {Alert[]} alerts @returns {Promise<string[]>} */
async function readUnwatched(alerts) {
  if (alerts.some((alert) => filtersOf(alert).length === 0)) return [];
  /** @type {List<Job>} */
  const { items } = await get('jobs', { kind: 'repeating', state: 'active', limit: JOBS_READ });
  return items.filter((job) => (job.cron || job.every) && !alerts.some((alert) => watches(alert, job)))
    .map(({ id }) => id);
}

/** Gives a function that reads their ids. A long list of jobs is read again only each minute. */
export function unwatchedReader() {
  let last = { key: '', ids: /** @type {string[]} */ ([]) };
  return async (/** @type {Status} */ { jobs }, /** @type {Alert[] | null} */ alerts) => {
    if (!alerts) return [];
    const heard = alerts.filter(tellsOfFailures);
    const key = JSON.stringify([heard.map(filtersOf), Math.min(jobs.active, 50), Math.floor(Date.now() / MINUTE)]);
    if (key !== last.key) last = { key, ids: await readUnwatched(heard) };
    return last.ids;
  };
}

/** @param {string[]} ids */
export const unwatched = (ids) =>
  ids.length > 0 && notice('warn',
    `No alert would tell of a failure of ${someOf(ids, NAMED_MAX)}. `,
    h('a', { href: '#/settings/alerts' }, 'Add an alert'));
