// A list's filters, which live in the page's address.

import { link, rememberAddress } from '../lib/address.js';
import { h, region, render } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { optionTags } from './form.js';
import { icon } from './icons.js';
import { TYPING_PAUSE_MS } from './typing.js';

/** @typedef {{ name: string, label: string, options?: [string, string][] }} Filter */

/** There may be several, so each one that is entered becomes a chip. */
export const LABELS = { name: 'label', label: 'Label' };

/** @param {string[]} states @returns {Filter} */
export const stateFilter = (states) => ({
  name: 'state',
  label: 'State',
  options: ['', ...states].map((word) => [word, word ? sentence(word) : 'Any state']),
});

/**
 * Changes `query` in place. A parameter without a control of its own shows as a chip.
 * @param {Visit} visit @param {Filter[]} filters @param {() => void} onChange
 */
export function filterBar({ query, signal }, filters, onChange) {
  const element = region();
  let timer = 0;

  function apply(delayMs = 0) {
    query.delete('cursor');
    history.replaceState(null, '', link.here(query));
    rememberAddress();
    draw();
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || onChange(), delayMs);
  }

  /** @param {Filter} filter */
  function control({ name, label, options }) {
    if (name === LABELS.name) {
      return h('input', { 'aria-label': label, placeholder: 'label=value', autocapitalize: 'off', onchange: addLabel });
    }
    /** @param {{ target: HTMLInputElement }} event */
    function oninput({ target }) {
      if (target.value.trim()) query.set(name, target.value.trim());
      else query.delete(name);
      apply(options ? 0 : TYPING_PAUSE_MS);
    }
    const value = query.get(name) ?? '';
    const props = { 'aria-label': label, value, oninput };
    if (options) return h('select', props, optionTags(options, value));
    return h('span.search', icon('search'),
      h('input', { ...props, type: 'search', placeholder: label, autocapitalize: 'off' }));
  }

  /** @param {{ target: HTMLInputElement }} event */
  function addLabel({ target }) {
    const pairs = target.value.split(/,\s*(?=[\w.-]+=)/).map((pair) => pair.trim()).filter(Boolean);
    target.value = '';
    if (!pairs.length) return;
    for (const pair of pairs) query.append('label', pair);
    apply();
  }

  /** @param {[string, string]} parameter */
  function chip([name, value]) {
    const onclick = () => {
      query.delete(name, value);
      apply();
    };
    return h('button.chip', { type: 'button', 'aria-label': `Remove the filter ${name}: ${value}`, onclick },
      h('span.line', `${name}: ${value}`), icon('close'));
  }

  function draw() {
    const hidden = ['cursor', ...filters.filter((filter) => filter !== LABELS).map(({ name }) => name)];
    render(element, h('div.filters', { role: 'search' },
      filters.map(control),
      [...query].filter(([name]) => !hidden.includes(name)).map(chip)));
  }

  rememberAddress();
  draw();
  return element;
}

/** The parameters that choose items, as opposed to ordering or paging them. @param {URLSearchParams} query */
export function selectionOf(query) {
  const others = ['cursor', 'sort', 'limit', 'recent', 'total', 'dry_run', 'all'];
  return new URLSearchParams([...query].filter(([name, value]) => value && !others.includes(name)));
}
