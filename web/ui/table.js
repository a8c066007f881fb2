import { h } from '../lib/dom.js';

/**
 * `kind` takes any of: "main" gets the spare width, "minor" goes below the rest on a narrow screen,
 * "number" is aligned right, "buttons" has no visible title.
 * @template T @typedef {{ title: string, cell: (item: T) => View, kind?: string }} Column
 */

/**
 * @template T @param {(Column<T> | false | null)[]} wanted @param {T[]} items
 * @param {(item: T) => string | number} keyOf
 */
export function table(wanted, items, keyOf) {
  const columns = wanted.filter((column) => !!column);
  const head = columns.map(({ title, kind }) => h('th', { scope: 'col', 'data-kind': kind }, h('span', title)));
  const rows = items.map((item) =>
    h('tr', { key: keyOf(item) }, columns.map(({ title, cell, kind }) =>
      h('td', { 'data-kind': kind, 'data-title': title }, cell(item)))));
  return h('div.table', h('table', h('thead', h('tr', head)), h('tbody', rows)));
}

/** A cell with a second, quieter line. @param {View} first @param {View} second */
export const twoLines = (first, second) => [h('div.line', first), second && h('div.line.muted', second)];
