// The jobs that a job follows, and those that follow it, drawn from left to right.

import { link } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { sentence } from '../../lib/format.js';
import { card, idText } from '../../ui/blocks.js';
import { icon } from '../../ui/icons.js';
import { stateIcon } from '../../ui/state.js';

/** @param {Neighbour} neighbour */
function about({ state, last_run_state: last, met }) {
  if (!state) return 'Purged, or hidden from you';
  const standing = state !== 'active' ? sentence(state) : last ? `Last run: ${last}` : 'No run yet';
  return met === false ? `${standing} · awaited` : standing;
}

/** @param {string} label @param {Neighbour[]} jobs */
const column = (label, jobs) =>
  h('ul', { 'aria-label': label }, jobs.map((job) =>
    h('li', stateIcon(job.state === 'active' ? job.last_run_state ?? 'idle' : job.state ?? 'silent'), h('div',
      h(job.state ? 'a.name' : 'span.name', { href: job.state && link.job(job.id) }, idText(job.id)),
      h('div.muted', about(job))))));

/** @param {Job} job @param {Neighbours} neighbours */
export const neighboursCard = (job, { follows, followers }) =>
  follows.length + followers.length > 0 && card('Before and after', h('div.graph',
    follows.length > 0 && [column('It follows', follows), icon('right')],
    h('ul.self', h('li', h('div.name', idText(job.id)))),
    followers.length > 0 && [icon('right'), column('It is followed by', followers)]));
