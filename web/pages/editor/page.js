import { asProblem, faultAt, getAll, send } from '../../api/client.js';
import { mayChange, readJob } from '../../api/jobs.js';
import { may, ownPools } from '../../api/session.js';
import { go, link, path } from '../../lib/address.js';
import { h, region, render } from '../../lib/dom.js';
import { viewerZone } from '../../lib/format.js';
import * as json from '../../lib/json.js';
import { card, columns, forbidden, notice, padded, pageHeader } from '../../ui/blocks.js';
import { done, linkButton, segments, submitButton } from '../../ui/buttons.js';
import { jsonObject } from '../../ui/codecs.js';
import { asCurl, copyButton } from '../../ui/copy.js';
import { Form } from '../../ui/form.js';
import { once } from '../../ui/live.js';
import { jobFields } from './fields.js';
import { importButton } from './offers.js';
import { livePreview } from './preview.js';

/** @typedef {{ title: string, definition: string, pools: Pool[], stored?: Job }} Start */

/** @param {string} body @param {Job} [stored] */
const requestFor = (body, stored) =>
  stored
    ? { method: 'PUT', path: path`jobs/${stored.id}`, body, headers: { 'If-Match': `"${stored.version}"` } }
    : { method: 'POST', path: 'jobs', body };

/** The server words these two for a program. @param {unknown} error */
function reword(error) {
  const { code } = asProblem(error);
  if (code === 'id_taken') throw faultAt('/id', 'another job has this id');
  if (code === 'precondition_failed') {
    throw faultAt('', 'This job was changed after you opened it. Reload the page to start from what it is now.');
  }
  throw error;
}

/** @param {Job} job */
const cautions = ({ set, state }) => [
  set && notice('warn', `This job is in the set ${set}. Applying that set again undoes what you change here.`),
  state === 'cancelled' && notice('warn', 'This job is cancelled. Saving it arms it again.'),
];

/** @param {AbortSignal} signal @param {Start} start */
function editor(signal, { title, definition, pools, stored }) {
  const element = region();
  const form = new Form(definition, element, draw);
  const preview = livePreview(signal, stored);
  const back = stored ? link.job(stored.id) : link.jobs();
  let view = 'form';

  function request() {
    form.requireValid();
    return requestFor(form.draft.text, stored);
  }

  async function save() {
    const { method, path: address, ...options } = request();
    const { id } = await send(method, address, options).catch(reword);
    go(link.job(id));
    done(`${stored ? 'Saved' : 'Created'} ${id}`);
  }

  /** @param {string} name */
  const switchTo = (name) => form.submit(() => {
    form.requireValid();
    form.forgetTyping();
    view = name;
    draw();
  });

  function draw() {
    const [first, rest] = view === 'form'
      ? jobFields(form, pools, Boolean(stored))
      : [card('JSON', padded(form.field('', 'The job as JSON', { codec: jsonObject, rows: 24, isCode: true })))];
    const buttons = h('div.actions',
      submitButton(stored ? 'Save' : 'Create job'),
      copyButton('Copy as curl', () => asCurl(request())),
      linkButton('Back', back, { look: 'plain' }));
    render(element, [
      pageHeader({
        title,
        parent: [stored?.id ?? 'Jobs', back],
        actions: [!stored && importButton(), segments('View', [['form', 'Form'], ['json', 'JSON']], view, switchTo)],
      }),
      stored && cautions(stored),
      form.tag('form.editor', save, columns(first, preview(form.draft.text), [rest, form.otherFaults(), buttons])),
    ]);
  }

  draw();
  return element;
}

/** A token that is limited to pools may not have the default one. @param {Pool[]} pools */
function firstDraft(pools) {
  const pool = ownPools() ? pools[0] : undefined;
  const action = { external: { task: {} }, remote: { command: '' } }[pool?.kind ?? ''] ?? { http: '' };
  return JSON.stringify({ cron: '0 9 * * *', timezone: viewerZone, ...action, pool: pool?.name });
}

/** @param {Visit} visit */
export const newJobPage = ({ signal }) =>
  may('write')
    ? once(signal, () => getAll('pools'), (pools) =>
      editor(signal, { title: 'New job', definition: firstDraft(pools), pools }), 'New job')
    : forbidden('New job');

/** @param {string} verb @param {(job: Job, definition: string) => Omit<Start, 'title' | 'pools'>} startFrom */
const pageOverJob = (verb, startFrom) => (/** @type {Visit} */ { name, signal }) =>
  once(signal, () => Promise.all([readJob(name), getAll('pools')]), ([{ job, definition }, pools]) => {
    const title = `${verb} ${name}`;
    return mayChange(job) ? editor(signal, { title, pools, ...startFrom(job, definition) }) : forbidden(title);
  }, name);

export const editPage = pageOverJob('Edit', (stored, definition) => ({ stored, definition }));

export const clonePage = pageOverJob('Clone', ({ id }, definition) =>
  ({ definition: json.set(definition, ['id'], JSON.stringify(`${id}-copy`)) }));
