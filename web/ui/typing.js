import { asProblem } from '../api/problem.js';
import { render } from '../lib/dom.js';
import { notice, nothing, padded } from './blocks.js';
import { faultList } from './form.js';

export const TYPING_PAUSE_MS = 200;

/**
 * Gives a function that takes what is being typed, and returns an element that shows what the server
 * makes of it. The element is `aria-busy` while it shows the answer to something earlier.
 * @param {AbortSignal} signal @param {(input: string) => Promise<View>} ask
 */
export function whileTyping(signal, ask) {
  const element = Object.assign(document.createElement('div'), { ariaLive: 'polite' });
  let latest = '';
  let timer = 0;

  /** @param {string} input */
  async function answer(input) {
    const view = await ask(input).catch((error) => padded(notice('warn', faultList(asProblem(error).faults))));
    if (input !== latest) return;
    element.ariaBusy = null;
    render(element, view);
  }

  signal.addEventListener('abort', () => clearTimeout(timer));
  render(element, nothing('Asking the server…'));
  return (/** @type {string} */ input) => {
    if (input === latest) return element;
    clearTimeout(timer);
    timer = setTimeout(() => answer(input), latest ? TYPING_PAUSE_MS : 0);
    latest = input;
    element.ariaBusy = 'true';
    return element;
  };
}
