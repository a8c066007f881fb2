import { get } from '../../api/client.js';
import { link, path } from '../../lib/address.js';
import { h, region, render } from '../../lib/dom.js';
import { capitalised, sentence, viewerZone, withLocalTimes } from '../../lib/format.js';
import { card, notice } from '../../ui/blocks.js';
import { submitButton } from '../../ui/buttons.js';
import { Form } from '../../ui/form.js';

/** @param {Explanation} explanation @param {string | null} zone */
const answerTo = ({ verdict, detail, run }, zone) =>
  notice('quiet',
    h('strong', sentence(verdict)),
    h('p', withLocalTimes(capitalised(detail), zone)),
    run && h('a', { href: link.run(run.id) }, 'Open the run'));

/** Gives a function that draws the card for the job as it now is. @param {string} id */
export function explainer(id) {
  const element = region();
  const form = new Form('{}', element, draw);
  /** @type {string | null} */
  let zone = null;
  /** @type {View} */
  let answer;

  async function ask() {
    answer = null;
    const typed = form.required('/at');
    // Without seconds, a time stands for its whole minute.
    const at = zone ? typed : new Date(typed).toJSON()?.replace(':00.000', '');
    answer = answerTo(await get(path`jobs/${id}/explain`, { at }), zone);
    draw();
  }

  function draw() {
    render(element, card('Why did it not run at…?', form.tag('form.padded', ask,
      h('div.inline',
        form.field('/at', `Time in ${zone ?? viewerZone}`, { type: 'datetime-local' }),
        submitButton('Explain', {})),
      form.otherFaults(),
      h('div', { role: 'status' }, answer))));
  }

  return (/** @type {Job} */ job) => {
    zone = job.effective.timezone;
    draw();
    return element;
  };
}
