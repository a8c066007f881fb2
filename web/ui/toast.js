import { h, region, render } from '../lib/dom.js';
import { SECOND } from '../lib/format.js';
import { icon } from './icons.js';

let timer = 0;

/** Replaces the one before. @param {string} message @param {'good' | 'bad'} tone */
export function toast(message, tone) {
  const element = region();
  render(element, h('div.toast', icon(tone === 'good' ? 'succeeded' : 'warning', tone), message));
  document.getElementById('toasts')?.replaceChildren(element);
  clearTimeout(timer);
  timer = setTimeout(() => element.remove(), (tone === 'good' ? 4 : 12) * SECOND);
}
