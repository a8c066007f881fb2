import { send } from '../api/client.js';
import { refreshAll } from '../api/events.js';
import { asProblem } from '../api/problem.js';
import { h } from '../lib/dom.js';
import { capitalised } from '../lib/format.js';
import { icon } from './icons.js';
import { toast } from './toast.js';

/**
 * `label` names a button that shows only its icon.
 * @typedef {{ icon?: import('./icons.js').IconName, look?: 'primary' | 'danger' | 'plain', label?: string }} Look
 */

/**
 * Runs what a press asks for. Presses are ignored meanwhile; `disabled` would drop the focus.
 * @param {Element} control @param {() => unknown} act
 * @param {(problem: import('../api/problem.js').Problem) => void} onProblem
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

/** By the second click of two, Pause may have become Resume, or a dialog may have opened or closed. */
export function ignoreSecondClicks() {
  addEventListener('click', (event) => {
    if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest('button')) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}

/** @param {Look} look */
const propsOf = ({ look, label }) => ({ 'data-look': look, 'aria-label': label, title: label });

/** If `act` fails, a toast says why. @param {string} text @param {() => unknown} act @param {Look} [look] */
export function button(text, act, look = {}) {
  /** @param {{ currentTarget: Element }} event */
  const onclick = ({ currentTarget }) => whileBusy(currentTarget, act, ({ message }) => {
    toast(capitalised(message), 'bad');
    refreshAll();
  });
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

/**
 * For a button that only posts to an address.
 * @param {string} address @param {string} confirmation @param {Record<string, string>} [headers]
 */
export const posting = (address, confirmation, headers) => async () => {
  await send('POST', address, { headers });
  done(confirmation);
};
