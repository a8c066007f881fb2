import { get } from '../api/client.js';
import { mayChange, readJob } from '../api/jobs.js';
import { link, path } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { capitalised, sentence, withLocalTimes } from '../lib/format.js';
import { card, columns, facts, jobLink, notice, nothing, padded, pageHeader, poolLink } from '../ui/blocks.js';
import { button, posting } from '../ui/buttons.js';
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
  const why = explanation?.run?.id === id && withLocalTimes(capitalised(explanation.detail), job.effective.timezone);
  return { run, job, items, why };
}

/** @param {Run} run @param {Job} job */
function retryButton(run, job) {
  const retry = posting(path`runs/${run.id}/retry`, 'Retrying the run');
  const mayStartOver = job.updated_at > run.due_at && run.attempts.some(({ step }) => step > 1);
  const warning = 'The job has changed since this run was due. If its steps have, the retry starts again from ' +
    'step 1, and repeats the steps that had succeeded.';
  return button('Retry', mayStartOver ? () => confirm('Retry this run?', warning, 'Retry run', retry) : retry,
    { icon: 'retry', look: 'primary' });
}

/** @param {Run} run @param {Job} job */
function actions(run, job) {
  if (!mayChange(job) || run.parent) return null;
  if (!isOpen(run)) {
    return ['failed', 'cancelled'].includes(run.state) && job.state !== 'cancelled' && !job.heartbeat &&
      retryButton(run, job);
  }
  const consequence = 'An attempt in flight is interrupted, and no other starts. The job itself goes on.';
  const cancel = posting(path`runs/${run.id}/cancel`, 'Cancelled the run');
  return [
    run.state === 'retrying' && !run.paused &&
      button('Retry now', posting(path`runs/${run.id}/retry?now=true`, 'Retrying the run'), { icon: 'retry' }),
    button('Cancel…', () => confirm('Cancel this run?', consequence, 'Cancel run', cancel), { icon: 'close' }),
  ];
}

/** @param {Run} run */
function restarts({ attempts }) {
  const again = attempts.findLast(({ step }, index) => step === 1 && attempts[index - 1]?.step > 1);
  return again && notice('quiet', `Attempt ${again.number} started again from step 1, as the job’s steps had changed.`);
}

/** @param {Run} run @param {Attempt} shown @param {(attempt: Attempt) => void} show */
function attemptTable(run, shown, show) {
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
    run.step !== undefined && { title: 'Step', kind: 'minor', cell: ({ step }) => step },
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

  /** @param {Run} run */
  function attempts(run) {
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
      card('Attempts', attemptTable(run, shown, show)),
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
    restarts(run),
    columns([stepsCard(run), itemsCard(run, items, query), attempts(run)], details(run)),
  ], 'Run');
  return element;
}
