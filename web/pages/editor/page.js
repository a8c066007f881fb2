import { getAll, send } from '../../api/client.js';
import { ifUnchanged, mayChange, readJob } from '../../api/jobs.js';
import { asProblem, faultAt } from '../../api/problem.js';
import { readSecretNames } from '../../api/secrets.js';
import { may, notes, ownPools } from '../../api/session.js';
import { go, link, path } from '../../lib/address.js';
import { h, region, render } from '../../lib/dom.js';
import { Draft } from '../../lib/draft.js';
import { viewerZone } from '../../lib/format.js';
import * as json from '../../lib/json.js';
import { card, columns, forbidden, notice, padded, pageHeader } from '../../ui/blocks.js';
import { button, done, linkButton, segments, submitButton } from '../../ui/buttons.js';
import { jsonObject } from '../../ui/codecs.js';
import { asCurl, copyButton } from '../../ui/copy.js';
import { Form } from '../../ui/form.js';
import { once } from '../../ui/live.js';
import { jobFields } from './fields.js';
import { importButton } from './offers.js';
import { livePreview } from './preview.js';

/** @typedef {{ title: string, definition: string, choices: import('./fields.js').Choices, stored?: Job }} Start */

/** @param {string} body @param {{ id: string, version: number }} [stored] */
const requestFor = (body, stored) =>
  stored
    ? { method: 'PUT', path: path`jobs/${stored.id}`, body, headers: ifUnchanged(stored) }
    : { method: 'POST', path: 'jobs', body };

/** Whether the job is as this text would leave it. @param {string} id @param {string} body */
async function isSaved(id, body) {
  // The server turns these into something else.
  const stated = (/** @type {string} */ text) =>
    [...json.members(json.omit(text, ['at', 'in', 'paused']))].sort().join();
  return stated((await readJob(id)).definition) === stated(body);
}

/** Gives the job's id. @param {ReturnType<typeof requestFor>} request @param {Job} [stored] */
async function store({ method, path: address, ...options }, stored) {
  try {
    return String((await send(method, address, options)).id);
  } catch (error) {
    const { code, isRepeat } = asProblem(error);
    if (code === 'id_taken') throw faultAt('/id', 'another job has this id');
    if (code !== 'precondition_failed' || !stored) throw error;
    if (isRepeat && await isSaved(stored.id, options.body)) return stored.id;
    throw faultAt('', 'This job was changed after you opened it. Reload the page, and discard your draft to see how.');
  }
}

/** @param {Job} job */
const cautions = ({ set, state }) => [
  set && notice('warn', `This job is in the set ${set}. Applying that set again undoes what you change here.`),
  state === 'cancelled' && notice('warn', 'This job is cancelled. Saving it arms it again.'),
];

/** @param {AbortSignal} signal @param {Start} start */
function editor(signal, { title, definition, choices, stored }) {
  const element = region();
  const note = `draft ${title}`;
  /** What was left unsaved, and of which version. @type {{ text: string, version?: number } | null} */
  let left = notes.get(note);
  const form = new Form(left?.text ?? definition, element, draw);
  const preview = livePreview(signal, stored);
  const back = stored ? link.job(stored.id) : link.back('#/jobs');
  const version = () => left?.version ?? stored?.version ?? 0;
  let view = 'form';

  function request() {
    form.requireValid();
    return requestFor(form.draft.text, stored && { id: stored.id, version: version() });
  }

  async function save() {
    const id = await store(request(), stored);
    notes.set(note, null);
    go(link.job(id));
    done(`${stored ? 'Saved' : 'Created'} ${id}`);
  }

  /** @param {string} name */
  const switchTo = (name) => form.rearrange(() => (view = name));

  const discard = () => form.restart(() => {
    left = null;
    form.draft = new Draft(definition);
  });

  const draftNotice = () => left && notice('quiet', h('div.spread',
    stored && version() !== stored.version
      ? 'This is your unsaved draft. The job has changed since, so it cannot be saved: copy what you need.'
      : 'This is your unsaved draft.',
    button('Discard it', discard)));

  function draw() {
    notes.set(note, form.draft.text === definition ? null : { text: form.draft.text, version: version() });
    const [first, rest] = view === 'form'
      ? jobFields(form, choices, Boolean(stored))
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
      draftNotice(),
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

async function readChoices() {
  const [pools, secrets] = await Promise.all([getAll('pools'), readSecretNames()]);
  return { pools, secrets };
}

/** @param {Visit} visit */
export const newJobPage = ({ signal }) =>
  may('write')
    ? once(signal, readChoices, (choices) =>
      editor(signal, { title: 'New job', definition: firstDraft(choices.pools), choices }), 'New job')
    : forbidden('New job');

/** @param {string} verb @param {(job: Job, definition: string) => Omit<Start, 'title' | 'choices'>} startFrom */
const pageOverJob = (verb, startFrom) => (/** @type {Visit} */ { name, signal }) =>
  once(signal, () => Promise.all([readJob(name), readChoices()]), ([{ job, definition }, choices]) => {
    const title = `${verb} ${name}`;
    return mayChange(job) ? editor(signal, { title, choices, ...startFrom(job, definition) }) : forbidden(title);
  }, name);

export const editPage = pageOverJob('Edit', (stored, definition) => ({ stored, definition }));

export const clonePage = pageOverJob('Clone', ({ id, state }, definition) => {
  const renamed = json.set(definition, ['id'], JSON.stringify(`${id}-copy`));
  return { definition: json.set(renamed, ['paused'], state === 'paused' ? 'true' : undefined) };
});
