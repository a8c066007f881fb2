// The pieces that pages are laid out with.

import { mayOpenJob } from '../api/session.js';
import { link } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { icon } from './icons.js';

/** @typedef {import('./icons.js').IconName} IconName */

/** @param {{ title: View, parent?: [string, string], mark?: View, about?: View, actions?: View }} parts */
export const pageHeader = ({ title, parent, mark, about, actions }) =>
  h('header.page-header',
    parent && h('div.crumb', h('a.parent', { href: parent[1] }, icon('left'), h('span.line', parent[0]))),
    h('div.page-title', h('h1', title), mark),
    actions && h('div.actions', actions),
    about && h('p.about', about));

/** @param {string} title @param {View} body @param {View} [aside] */
export const card = (title, body, aside) =>
  h('section.card', { key: title, 'aria-label': title },
    h('div.card-header', h('h2', title), aside),
    body);

/** @param {View[]} content */
export const padded = (...content) => h('div.padded', content);

/** @param {View} main @param {View} side @param {View} [rest] Below `main`; on a narrow screen, below `side`. */
export const columns = (main, side, rest) =>
  h('div.columns', h('div.stack', main, rest && h('div.stack.rest', rest)), h('div.stack.side', side));

/** Side by side, at equal widths. @param {View} left @param {View} right */
export const pair = (left, right) => h('div.pair', left, right);

/** @param {IconName} picture @param {string} title @param {View} [text] @param {View} [action] */
export const empty = (picture, title, text, action) =>
  h('div.empty', h('span.empty-icon', icon(picture)), h('strong', title), text && h('p', text), action);

/** The page that stands for one that this token cannot use. @param {string} title */
export const forbidden = (title) => [
  pageHeader({ title }),
  h('div.card', empty('lock', 'Your token may not do this', 'Ask an administrator for one with more rights.')),
];

/** A card's whole content, when there is little to say. @param {View} text */
export const nothing = (text) => h('p.nothing', text);

/** @param {Tone} tone @param {View[]} content */
export const notice = (tone, ...content) =>
  h('div.notice', { 'data-tone': tone, role: tone === 'bad' && 'alert' },
    icon(tone === 'bad' || tone === 'warn' ? 'warning' : 'info', tone),
    h('div', content));

/** Rows without a value are left out. @param {[string, View][]} rows */
export const facts = (rows) =>
  h('dl.facts', rows.map(([name, value]) => value && h('div', { key: name }, h('dt', name), h('dd', value))));

/** @param {{ label: string, value: View, href?: string }[]} items */
export const figures = (items) =>
  h('div.figures', items.map(({ label, value, href }) =>
    h(href ? 'a.figure' : 'div.figure', { href }, h('span', label), h('strong', value))));

/**
 * @param {string} label
 * @param {[string, string, boolean][]} items Each one's text, address, and whether it is open.
 */
export const tabs = (label, items) =>
  h('nav.tabs', { 'aria-label': label },
    items.map(([text, href, isOpen]) => h('a', { href, 'aria-current': isOpen && 'page' }, text)));

const ID_END_LENGTH = 10;

/** Long ids often differ only at the end, so one that does not fit is cut in the middle. @param {string} id */
export const idText = (id) =>
  id.length <= 2 * ID_END_LENGTH
    ? id
    : h('span.ends', { title: id }, h('span.line', id.slice(0, -ID_END_LENGTH)), h('span', id.slice(-ID_END_LENGTH)));

/** @param {string} id @param {string} [href] */
export const jobLink = (id, href = link.job(id)) =>
  mayOpenJob(id) ? h('a.name', { href, 'aria-label': id }, idText(id)) : h('span.name', idText(id));

/** A run goes by its job's id. @param {string} run @param {string} job */
export const runLink = (run, job) => h('div.line', jobLink(job, link.run(run)));

/** @param {string} name */
export const poolLink = (name) => h('a.name', { href: link.pool(name) }, name);

/** Each leads to the jobs that have it. @param {Record<string, string>} [labels] */
export function labelChips(labels = {}) {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
  return pairs.length > 0 &&
    h('span.chips', pairs.map((label) => h('a.chip', { href: link.jobs({ label }) }, h('span.line', label))));
}

/** @param {string} label @param {string} text */
export const codeBlock = (label, text) =>
  h('pre.code', { tabindex: 0, role: 'group', 'aria-label': label }, text);

export const none = h('span.muted', '–');

export const brand = [h('img', { src: 'icon.svg', alt: '' }), 'duewheel'];
