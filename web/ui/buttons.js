import { asProblem } from '../api/client.js';
import { refreshAll } from '../api/events.js';
import { h } from '../lib/dom.js';
import { icon } from './icons.js';
import { toast } from './toast.js';

/**
 * `label` names a button that shows only its icon.
 * @typedef {{ icon?: import('./icons.js').IconName, look?: 'primary' | 'danger' | 'plain', label?: string }} Look
 */

/**
 * Runs what a press asks for. Presses are ignored meanwhile; `disabled` would drop the focus.
 * @param {Element} control @param {() => unknown} act
 * @param {(problem: import('../api/client.js').Problem) => void} onProblem
 */
export async function whileBusy(control, act, onProblem) {
  if (control.hasAttribute('aria-busy')) return;
  control.setAttribute('aria-busy', 'true');
  try {
    await act();
  } catch (error) {
    onProblem(asProblem(error));
  } finally {
    control.removeAttribute('aria-busy');
  }
}

/** @param {Look} look */
const propsOf = ({ look, label }) => ({ 'data-look': look, 'aria-label': label, title: label });

/** If `act` fails, a toast says why. @param {string} text @param {() => unknown} act @param {Look} [look] */
export function button(text, act, look = {}) {
  /** @param {{ currentTarget: Element }} event */
  const onclick = ({ currentTarget }) => whileBusy(currentTarget, act, ({ message }) => toast(message, 'bad'));
  return h('button.button', { type: 'button', onclick, ...propsOf(look) }, look.icon && icon(look.icon), text);
}

/** @param {string} text @param {string} href @param {Look} [look] */
export const linkButton = (text, href, look = {}) =>
  h('a.button', { href, ...propsOf(look) }, look.icon && icon(look.icon), text);

/** @param {string} text @param {Look} [look] */
export const submitButton = (text, look = { look: 'primary' }) =>
  h('button.button', { type: 'submit', ...propsOf(look) }, text);

/** Confirms a write, and shows its effect. @param {string} message */
export function done(message) {
  toast(message, 'good');
  refreshAll();
}

/**
 * @param {string} label @param {[string, string][]} options Values and their texts. @param {string} chosen
 * @param {(value: string) => void} choose
 */
export const segments = (label, options, chosen, choose) =>
  h('div.segments', { role: 'group', 'aria-label': label },
    options.map(([value, text]) =>
      h('button', { type: 'button', 'aria-pressed': String(value === chosen), onclick: () => choose(value) }, text)));
