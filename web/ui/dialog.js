import { h, render } from '../lib/dom.js';
import { button, submitButton } from './buttons.js';
import { Form } from './form.js';

/**
 * A modal form over the JSON text `draft`. It stays open to show why `act` failed. Without a
 * `verb` it only informs.
 * @param {{ title: string, body: (form: Form) => View, draft?: string, verb?: string,
 *   isDangerous?: boolean, act?: (form: Form) => unknown }} options
 */
export function openDialog({ title, body, draft = '{}', verb, isDangerous, act }) {
  const dialog = document.createElement('dialog');
  const form = new Form(draft, dialog, draw);

  async function submit() {
    await act?.(form);
    dialog.close();
  }

  function draw() {
    render(dialog, form.tag('form', submit,
      h('h2', title),
      body(form),
      form.otherFaults(),
      h('div.actions',
        button(verb ? 'Back' : 'Close', () => dialog.close()),
        verb && submitButton(verb, { look: isDangerous ? 'danger' : 'primary' }))));
  }

  const open = new AbortController();
  addEventListener('hashchange', () => dialog.close(), open);
  dialog.onclose = () => {
    open.abort();
    dialog.remove();
  };
  dialog.ariaLabel = title;
  draw();
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * Asks before something that cannot be undone.
 * @param {string} title @param {View} consequence @param {string} verb @param {() => unknown} act
 */
export const confirm = (title, consequence, verb, act) =>
  openDialog({ title, body: () => h('p', consequence), verb, isDangerous: true, act });
