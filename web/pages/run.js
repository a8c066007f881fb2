import { get, send } from '../api/client.js';
import { mayChange, readJob } from '../api/jobs.js';
import { link, path } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { capitalised, sentence } from '../lib/format.js';
import { card, columns, facts, jobLink, notice, nothing, padded, pageHeader, poolLink } from '../ui/blocks.js';
import { button, done } from '../ui/buttons.js';
import { confirm } from '../ui/dialog.js';
import { live } from '../ui/live.js';
import { outputPane } from '../ui/output.js';
import { attemptInFull, attemptState, badge, isOpen, lateBy, runResult, state } from '../ui/state.js';
import { table } from '../ui/table.js';
import { countdown, moment, took } from '../ui/time.js';
import { itemsCard, readItems, stepsCard } from './run-steps.js';

/** @param {string} id @param {URLSearchParams} query */
async function readRun(id, query) {
  /** @type {Run} */
  const run = await get(path`runs/${id}`);
  const needsExplaining = ['queued', 'waiting', 'skipped'].includes(run.state) || run.silent_since;
  const [{ job }, items, explanation] = await Promise.all([
    readJob(run.job),
    readItems(run, query),
    needsExplaining && get(path`jobs/${run.job}/explain`, { at: run.due_at }),
  ]);
  return { run, job, why: explanation?.run?.id === id && capitalised(explanation.detail) };
}

/** @param {Run} run @param {Job} job */
function actions(run, job) {
  /** @param {string} verb @param {string} confirmation */
  const act = (verb, confirmation) => async () => {
    await send('POST', path`runs/${run.id}/${verb}`);
    done(confirmation);
  };
  if (!mayChange(job) || run.parent) return null;
  if (isOpen(run)) {
    const consequence = 'An attempt in flight is interrupted, and no other starts. The job itself goes on.';
    const ask = () => confirm('Cancel this run?', consequence, 'Cancel run', act('cancel', 'Cancelled the run'));
    return button('Cancel…', ask, { icon: 'close' });
  }
  return ['failed', 'cancelled'].includes(run.state) && job.state !== 'cancelled' && !job.heartbeat &&
    button('Retry', act('retry', 'Retrying the run'), { icon: 'retry', look: 'primary' });
}

/** @param {Run} run @param {Job} job @param {Attempt} shown @param {(attempt: Attempt) => void} show */
function attemptTable(run, job, shown, show) {
  /** @param {Attempt} attempt */
  const chooser = (attempt) =>
    h('button.pick', {
      type: 'button',
      'aria-label': `Show the output of attempt ${attempt.number}`,
      'aria-pressed': String(attempt === shown),
      onclick: () => show(attempt),
    }, attempt.number);
  return table([
    { title: 'No.', cell: chooser },
    job.effective.steps && { title: 'Step', kind: 'minor', cell: ({ step }) => step },
    { title: 'Outcome', cell: (attempt) => state(attemptState(attempt)) },
    { title: 'Result', kind: 'main', cell: (attempt) => h('div.wrap', attemptInFull(attempt)) },
    { title: 'Worker', kind: 'minor', cell: ({ worker }) => h('div.line.short', worker) },
    { title: 'Took', kind: 'number', cell: took },
  ], run.attempts, ({ number }) => number);
}

/** @param {Run} run */
const details = (run) =>
  card('Details', facts([
    ['Job', jobLink(run.job)],
    ['Pool', poolLink(run.pool)],
    ['Node', run.attempts.at(-1)?.node],
    ['Trigger', sentence(run.trigger)],
    ['Due', moment(run.due_at)],
    ['Through', run.through !== run.due_at && run.through && moment(run.through)],
    ['Started', run.started_at && moment(run.started_at)],
    ['Late by', lateBy(run)],
    ['Took', took(run)],
    ['Next attempt', run.next_attempt_at && countdown(run.next_attempt_at)],
    ['Waits until', run.waiting_until && moment(run.waiting_until)],
    ['Id', h('code', run.id)],
  ]));

/** @param {Visit} visit */
export function runPage({ name, query, signal }) {
  const pane = outputPane(signal);
  /** None stands for the latest, whichever that is. @type {number | undefined} */
  let chosen;

  /** @param {Run} run @param {Job} job */
  function attempts(run, job) {
    const latest = run.attempts.at(-1);
    if (!latest && run.items) return null;
    if (!latest) return card('Attempts', nothing(isOpen(run) ? 'None has started yet.' : 'None was made.'));
    const shown = run.attempts.find(({ number }) => number === chosen) ?? latest;
    /** @param {Attempt} attempt */
    function show(attempt) {
      chosen = attempt === latest ? undefined : attempt.number;
      element.refresh();
    }
    return [
      card('Output', padded(pane(run.id, shown)), h('span.muted', `Attempt ${shown.number}`)),
      card('Attempts', attemptTable(run, job, shown, show)),
    ];
  }

  const element = live(signal, () => readRun(name, query), ({ run, job, items, why }) => [
    pageHeader({
      title: [run.parent ? `Item ${run.item} of ` : 'Run of ', run.job],
      parent: run.parent ? ['Its run', link.run(run.parent)] : [run.job, link.job(run.job)],
      mark: badge(run.state),
      about: !why && runResult(run),
      actions: actions(run, job),
    }),
    why && notice(run.silent_since ? 'warn' : 'quiet', why),
    columns([stepsCard(run, job), itemsCard(run, items, query), attempts(run, job)], details(run)),
  ], 'Run');
  return element;
}
