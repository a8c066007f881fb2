// A pause that ends by itself.

import { send } from '../api/client.js';
import { faultAt } from '../api/problem.js';
import { h } from '../lib/dom.js';
import { viewerZone } from '../lib/format.js';
import { button, done } from './buttons.js';
import { openDialog } from './dialog.js';

/** @typedef {import('./form.js').Form} Form */

/** @param {Form} form @param {string} [hint] */
export const untilField = (form, hint = '') =>
  form.field('/until', 'Until', { type: 'datetime-local', hint: `In ${viewerZone} time. ${hint}` });

/** Null if the field is empty. @param {Form} form */
export function untilOf({ draft }) {
  const time = draft.word('/until') && new Date(draft.word('/until'));
  if (time && Number.isNaN(time.getTime())) throw faultAt('/until', 'this is not a time');
  return time ? time.toISOString() : null;
}

/** @param {string} name @param {string} address Of the job or the pool, in the API. */
export const pauseUntilButton = (name, address) =>
  button('Pause until…', () => openDialog({
    title: `Pause ${name}`,
    body: (form) => [h('p', 'It resumes by itself.'), untilField(form)],
    verb: 'Pause',
    async act(form) {
      form.required('/until');
      await send('POST', `${address}/pause`, { query: { until: untilOf(form) } });
      done(`Paused ${name}`);
    },
  }), { icon: 'clock' });
