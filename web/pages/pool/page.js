import { get } from '../../api/client.js';
import { link, path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { count, number, sentence } from '../../lib/format.js';
import { card, columns, facts, figures, none, nothing, padded, pageHeader, runLink } from '../../ui/blocks.js';
import { live } from '../../ui/live.js';
import { badge, limitsInWords, state } from '../../ui/state.js';
import { table } from '../../ui/table.js';
import { countdown, elapsed } from '../../ui/time.js';
import { poolActions } from './actions.js';
import { agents } from './agents.js';
import { backlogByKey, keys } from './keys.js';

const QUEUE_LENGTH = 10;

/** @param {string} name @returns {Promise<{ pool: Pool, queue: Run[], backlog: Backlog | null }>} */
async function readPool(name) {
  const pool = await get(path`pools/${name}`);
  if (!pool.stats.queued) return { pool, queue: [], backlog: null };
  const query = { pool: name, state: 'queued', sort: 'oldest_due', limit: QUEUE_LENGTH };
  const [{ items }, backlog] = await Promise.all([get('runs', query), get(path`pools/${name}/backlog`)]);
  return { pool, queue: items, backlog };
}

/** @param {Pool} pool */
const counts = ({ name, stats, max }) =>
  figures(/** @type {const} */ (['running', 'queued', 'retrying', 'failed']).map((word) => ({
    label: sentence(word),
    value: [number(stats[word]), word === 'running' && h('small', ` of ${number(max)}`)],
    href: link.runs({ pool: name, state: word }),
  })));

/** @param {Pool} pool */
function workers(pool) {
  const rows = table([
    { title: 'Worker', cell: ({ name }) => h('div.line.short', name) },
    { title: 'State', kind: 'minor', cell: ({ run }) => state(run ? 'running' : 'idle') },
    { title: 'Run of', kind: 'main', cell: ({ run, job }) => (run && job ? runLink(run, job) : none) },
    { title: 'For', kind: 'number', cell: ({ started_at: at }) => at && elapsed(at) },
  ], pool.workers, ({ name }) => name);
  // The list is that of the node that answered, and a long one is cut short.
  const unlisted = pool.stats.running - pool.workers.filter(({ run }) => run).length;
  return card('Workers', pool.workers.length ? rows : nothing('None is at work here.'),
    unlisted > 0 &&
      h('a', { href: link.runs({ pool: pool.name, state: 'running' }) }, `${number(unlisted)} more running`));
}

/** @param {Pool} pool @param {Run[]} runs */
function queue({ name, stats }, runs) {
  const rows = table([
    { title: 'Run of', kind: 'main', cell: ({ id, job }) => runLink(id, job) },
    { title: 'Due for', kind: 'number', cell: (run) => (run.paused ? 'Its job is paused' : elapsed(run.due_at)) },
  ], runs, ({ id }) => id);
  return card('Queue', runs.length ? rows : nothing('Nothing is waiting.'),
    stats.queued > QUEUE_LENGTH &&
      h('a', { href: link.runs({ pool: name, state: 'queued' }) }, `All ${number(stats.queued)}`));
}

/** @param {number} needed @param {number} allowed @param {number} max */
function verdict(needed, allowed, max) {
  if (needed > allowed) return 'No size keeps up on this machine. Move the work to outside workers.';
  if (needed > max) return `The queue will grow. Raise the size to at least ${number(needed)}.`;
  return max > allowed ? 'At full size, its workers would compete for the CPUs.' : 'The present size fits.';
}

/** @param {Pool} pool */
function sizing({ advice, max }) {
  if (!advice) return null;
  const { size_arrivals_need: needed, size_cpus_allow: allowed } = advice;
  if (needed === null) return card('Advice', nothing('It comes when some attempts have been measured.'));
  return card('Advice', [
    padded(h('p', verdict(needed, allowed ?? Infinity, max))),
    facts([
      ['Arrivals need', count(needed, 'worker')],
      ['CPUs allow', allowed !== null && count(allowed, 'worker')],
      ['Measured on', count(advice.samples, 'attempt')],
    ]),
  ]);
}

/** @param {Pool} pool */
const settings = (pool) =>
  card('Settings', facts([
    ['Kind', sentence(pool.kind)],
    ['Resumes', pool.paused_until && countdown(pool.paused_until)],
    ['Workers', pool.core !== null && [...new Set([pool.core, pool.max])].map(number).join(' to ')],
    ['In flight', pool.core === null && `Up to ${number(pool.max)}`],
    ['Retire after', pool.core !== pool.max && pool.keep_alive],
    ['Queue holds', number(pool.queue_capacity)],
    ['Rate', pool.rate],
    ['Each key', limitsInWords(pool.per_key)],
    ['Addresses', pool.public_only && 'Public only'],
    ['Jobs', h('a', { href: link.jobs({ pool: pool.name }) }, 'Show its jobs')],
  ]));

/** @param {Visit} visit */
export const poolPage = ({ name, signal }) =>
  live(signal, () => readPool(name), ({ pool, queue: runs, backlog }) => [
    pageHeader({ title: name, parent: ['Pools', '#/pools'], mark: badge(pool.state), actions: poolActions(pool) }),
    counts(pool),
    columns(
      pool.held_keys.length
        ? [keys(pool), agents(pool), workers(pool), backlogByKey(pool, backlog), queue(pool, runs)]
        : [agents(pool), workers(pool), backlogByKey(pool, backlog), queue(pool, runs), keys(pool)],
      [settings(pool), sizing(pool)]),
  ], name);
