import { changed, link } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { linkButton } from './buttons.js';

/**
 * `kind` takes any of: "main" gets the spare width, "minor" is dropped on a narrow screen,
 * "number" is aligned right, "buttons" has no visible title.
 * @template T @typedef {{ title: string, cell: (item: T) => View, kind?: string }} Column
 */

export const PAGE_LENGTH = 50;

/**
 * @template T @param {(Column<T> | false | null)[]} wanted @param {T[]} items
 * @param {(item: T) => string | number} keyOf
 */
export function table(wanted, items, keyOf) {
  const columns = wanted.filter((column) => !!column);
  const head = columns.map(({ title, kind }) => h('th', { scope: 'col', 'data-kind': kind }, h('span', title)));
  const rows = items.map((item) =>
    h('tr', { key: keyOf(item) }, columns.map(({ cell, kind }) => h('td', { 'data-kind': kind }, cell(item)))));
  return h('div.table', h('table', h('thead', h('tr', head)), h('tbody', rows)));
}

/** A cell with a second, quieter line. @param {View} first @param {View} second */
export const twoLines = (first, second) => [h('div.line', first), second && h('div.line.muted', second)];

/** A further line that stands in, on a narrow screen, for a "minor" column. @param {View} content */
export const narrowLine = (content) => h('div.line.muted.narrow', content);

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
