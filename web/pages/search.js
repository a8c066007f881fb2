// Finds jobs by a part of their id or description, and a run by its id.

import { get } from '../api/client.js';
import { searchJobs } from '../api/jobs.js';
import { asProblem } from '../api/problem.js';
import { link, path } from '../lib/address.js';
import { h, region, render } from '../lib/dom.js';
import { capitalised, count } from '../lib/format.js';
import { card, empty, jobLink, notice, pageHeader, runLink } from '../ui/blocks.js';
import { runResult, state } from '../ui/state.js';
import { table, twoLines } from '../ui/table.js';
import { moment } from '../ui/time.js';

const FOUND_MAX = 50;
const RUN_ID = /^run_\w+$/;

/** @typedef {(id: string) => string} Target Where a job that is found leads. */

/** @param {string} text @param {AbortSignal} signal @returns {Promise<Run | null>} */
async function findRun(text, signal) {
  if (!RUN_ID.test(text)) return null;
  return get(path`runs/${text}`, {}, signal).catch((error) => {
    if (asProblem(error).isPassing) throw error;
    return null;
  });
}

/** @param {Run} run */
const runCard = (run) =>
  card('Run', table([
    { title: 'Run of', kind: 'main', cell: () => twoLines(runLink(run.id, run.job), runResult(run)) },
    { title: 'State', cell: () => state(run.state) },
    { title: 'Due', kind: 'minor', cell: () => moment(run.due_at) },
  ], [run], () => run.id));

/** @param {Job[]} jobs @param {Target} target */
const jobCard = (jobs, target) =>
  card('Jobs', table([
    { title: 'Job', kind: 'main', cell: ({ id, description }) => twoLines(jobLink(id, target(id)), description) },
    { title: 'Schedule', kind: 'main minor', cell: ({ summary }) => h('div.line.muted', summary) },
    { title: 'State', cell: (job) => state(job.state) },
  ], jobs, ({ id }) => id), h('span.muted', count(jobs.length, 'job')));

/**
 * An element that fills with what is found, and says whether that is all.
 * @param {string} text @param {AbortSignal} signal @param {Target} [target]
 */
export function searchResults(text, signal, target = link.job) {
  const element = region();
  /** @type {Map<string, Job>} */
  const jobs = new Map();
  /** @type {Run | null} */
  let run = null;

  /** @param {View} remark */
  const draw = (remark) =>
    render(element, [remark, run && runCard(run), jobs.size > 0 && jobCard([...jobs.values()], target)]);
  const looking = h('p.muted', { role: 'status', 'aria-busy': 'true' }, 'Still looking through older jobs…');

  async function search() {
    // The start of an id has an index, so those come at once, however many jobs there are.
    const byStart = get('jobs', { prefix: text, sort: 'id', limit: FOUND_MAX }, signal);
    const [found, { items: first }] = await Promise.all([findRun(text, signal), byStart]);
    run = found;
    if (run) return null;
    for (const job of first) jobs.set(job.id, job);
    draw(looking);
    for await (const { items, next } of searchJobs({ q: text }, signal)) {
      for (const job of items) jobs.set(job.id, job);
      if (next && jobs.size >= FOUND_MAX) {
        return notice('quiet', 'The search stopped here, and there may be more. Type more to narrow it.');
      }
      draw(looking);
    }
    return !jobs.size && h('div.card', empty('search', 'Nothing found', `No id or description has “${text}” in it.`));
  }

  render(element, h('div.card.loading', { role: 'status', 'aria-label': 'Loading' }));
  search().then(draw, (error) =>
    draw(notice('bad', `The search did not finish. ${capitalised(asProblem(error).message)}`)));
  return element;
}

/** @param {Visit} visit */
export function searchPage({ query, signal }) {
  const text = query.get('q') ?? '';
  const about = 'Type any part of a job’s id or description, or the whole id of a run.';
  return [pageHeader({ title: 'Search', about }), text && searchResults(text, signal)];
}
