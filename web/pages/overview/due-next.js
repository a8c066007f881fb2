import { now } from '../../api/status.js';
import { link } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { timeOrDate } from '../../lib/format.js';
import { card, jobLink, nothing } from '../../ui/blocks.js';
import { countdown } from '../../ui/time.js';

/** @param {List<Job>} jobs In the order that they are due. */
export function dueNext({ items }) {
  const stops = items.flatMap(({ id, summary, next_run_at: at }) =>
    at === null ? [] : h('li', { key: id },
      h('span.muted', timeOrDate(Date.parse(at), now())),
      h('div', h('div.line', jobLink(id)), h('div.line.muted', summary)),
      countdown(at)));
  return card('Due next',
    stops.length ? h('ol.due-next', stops) : nothing('No job has a due time.'),
    h('a', { href: link.jobs({ sort: 'next_run_at' }) }, 'All jobs'));
}
