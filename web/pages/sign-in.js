import { tryToken } from '../api/session.js';
import { h, region, render } from '../lib/dom.js';
import { brand } from '../ui/blocks.js';
import { submitButton } from '../ui/buttons.js';
import { Form } from '../ui/form.js';

const HINT = ['The first one is the file ', h('code', 'token'), ' in the server’s data folder.'];

/** @param {string | undefined} reason Why the last token was given up. @param {() => void} onToken */
export function signInPage(reason, onToken) {
  const element = region();
  const form = new Form('{}', element, draw);
  if (reason) form.faults = [{ pointer: '/token', detail: reason }];

  function signIn() {
    tryToken(form.required('/token'), Boolean(form.draft.get('/remember')));
    onToken();
  }

  function draw() {
    render(element, h('main.gate', form.tag('form.card.padded', signIn,
      h('h1.brand', brand),
      form.field('/token', 'Token', { type: 'password', hint: HINT }),
      form.checkbox('/remember', 'Stay signed in on this device'),
      submitButton('Sign in'))));
  }

  draw();
  return element;
}
