// Long lists, which are read a page at a time.

import { get } from '../api/client.js';
import { ownPrefix } from '../api/session.js';
import { readStatus } from '../api/status.js';
import { changed, link } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { linkButton } from './buttons.js';
import { selectionOf } from './filters.js';

const PAGE_LENGTH = 50;
// The server counts no further.
const TOTAL_MAX = 10_000;

/**
 * Reads a page of a list. The server's status has the count of many jobs that are chosen by state alone.
 * @param {string} list @param {URLSearchParams} query
 * @returns {Promise<CountedList<any>>}
 */
export async function readPage(list, query, limit = PAGE_LENGTH) {
  const page = await get(list, changed(query, { limit, total: true }));
  const isByState = [...selectionOf(query).keys()].every((name) => name === 'state') && !ownPrefix();
  if (page.total < TOTAL_MAX || !isByState || list !== 'jobs') return { ...page, hasMore: page.total >= TOTAL_MAX };
  const { jobs } = await readStatus();
  const states = query.get('state')?.split(',') ?? Object.keys(jobs);
  return { ...page, total: states.reduce((sum, state) => sum + jobs[state], 0), hasMore: false };
}

/** "3 jobs". @param {CountedList<unknown>} list @param {string} noun @param {string} [nouns] */
export function totalOf({ total, hasMore }, noun, nouns = `${noun}s`) {
  return `${hasMore ? 'At least ' : ''}${number(total)} ${total === 1 ? noun : nouns}`;
}

/** Cursors only lead forward, so the way back is remembered. @type {Map<string, string | null>} */
const cursorBefore = new Map();

/** @param {URLSearchParams} query @param {string | null} next */
export function pager(query, next) {
  const cursor = query.get('cursor');
  if (!cursor && !next) return null;
  const before = cursorBefore.get(cursor ?? '');
  /** @param {string | null} target */
  const pageAt = (target) => link.here(changed(query, { cursor: target }));
  return h('nav.pager', { 'aria-label': 'Pages' },
    cursor && linkButton(before === undefined ? 'First' : 'Previous', pageAt(before ?? null), { icon: 'left' }),
    next && h('span', { onclick: () => cursorBefore.set(next, cursor) },
      linkButton('Next', pageAt(next), { icon: 'right' })));
}
