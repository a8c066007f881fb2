// The job's form. What it has no field for stays in the draft, and shows in the JSON view.

import { may } from '../../api/session.js';
import { h } from '../../lib/dom.js';
import { card, padded } from '../../ui/blocks.js';
import { labels, lines, number, numbers, text, timeIn } from '../../ui/codecs.js';
import { row, wordsOr } from '../../ui/form.js';
import { COMMAND, HEARTBEAT, HTTP, STEPS, TASK, actionFields } from './action.js';

/** @typedef {import('../../ui/form.js').Form} Form */
/** @typedef {{ pools: Pool[], secrets: string[] }} Choices What the fields may offer. */

const SERIES = ['at', 'timezone', 'until', 'times', 'except', 'jitter', 'missed'];

/** @type {import('../../lib/draft.js').Option[]} */
const SCHEDULES = [
  { name: 'once', label: 'Once', uses: ['in', 'timezone'], owns: ['at'] },
  { name: 'every', label: 'Interval', start: '"1h"', uses: ['mode', ...SERIES] },
  { name: 'cron', label: 'Cron', start: '"0 9 * * *"', uses: ['dialect', ...SERIES] },
  { name: 'follows', label: 'After jobs', start: '{"jobs":[]}' },
  { name: 'manual', label: 'By hand', start: 'true' },
  { name: 'on_start', label: 'At start', start: 'true' },
];

// A heartbeat runs nothing, so it takes none of these.
const RUNNING = ['timeout', 'retry', 'on_interrupt', 'overlap', 'missed', 'expires', 'jitter', 'mode'];

export const EXCEPT_HINT = 'On each line a date, a range such as 2030-12-24/2030-12-26, or a cron expression.';

/** @param {Form} form @param {string} pointer @param {string} label */
const timeField = (form, pointer, label) =>
  form.field(pointer, label, { codec: timeIn(form.draft.word('/timezone')), placeholder: '2030-01-31 09:00' });

/** @param {Form} form @param {string} label */
export const labelsField = (form, label) =>
  form.field('/labels', label, { codec: labels, rows: 2, placeholder: 'team=web', hint: 'One on each line.' });

/** @param {Form} form */
export const zoneField = (form) =>
  form.field('/timezone', 'Time zone', { suggestions: ['UTC', ...Intl.supportedValuesOf('timeZone')] });

/** @param {Form} form */
const runs = (form) => !form.draft.get('/heartbeat');

/** @type {Record<string, (form: Form) => View>} */
const SCHEDULE_FIELDS = {
  once: (form) =>
    row(
      form.field('/in', 'After a delay', { placeholder: '15m', hint: 'With neither, it runs now.' }),
      timeField(form, '/at', 'Or at a time'),
      zoneField(form)),
  every: (form) =>
    row(
      form.field('/every', 'Every', { blank: '""', hint: 'Such as 90s, 1h30m or 2w.' }),
      runs(form) &&
        form.field('/mode', 'Counted', { options: [['', 'On a fixed grid'], ['fixed_delay', 'From each run’s end']] }),
      zoneField(form)),
  cron: (form) =>
    row(
      form.field('/cron', 'Expression', { blank: '""', isCode: true, hint: 'Minute, hour, day, month, weekday.' }),
      zoneField(form)),
  follows: (form) => {
    const options = { codec: lines, blank: '[]', rows: 3, hint: 'One id on each line.' };
    return form.draft.get('/follows')?.startsWith('{')
      ? row(
        form.field('/follows/jobs', 'Jobs to follow', options),
        form.field('/follows/on', 'When each has', { options: wordsOr('succeeded', ['failed', 'finished']) }))
      : form.field('/follows', 'Jobs that have to succeed first', options);
  },
  manual: () => h('p.muted', 'It runs only when it is asked to.'),
  on_start: () => h('p.muted', 'It runs each time the server starts or, in a remote pool, an agent’s host does.'),
};

/** @param {string} title @param {View[]} fields */
const folded = (title, ...fields) => h('details.card', { key: title }, h('summary', title), padded(fields));

/** @param {Form} form */
const seriesRules = (form) =>
  folded('Start, end and exceptions',
    row(
      timeField(form, '/at', 'Not before'),
      timeField(form, '/until', 'Until'),
      form.field('/times', 'At most so many runs', { codec: number })),
    runs(form) && row(
      form.field('/overlap', 'While the last run is unfinished', {
        options: wordsOr('default (skip)', ['skip', 'queue_one', 'queue_all', 'replace', 'allow']),
      }),
      form.field('/missed', 'After downtime, run', { options: wordsOr('default (latest)', ['latest', 'all', 'skip']) }),
      form.field('/jitter', 'Jitter', { placeholder: '0s' })),
    form.field('/except', 'Except', { codec: lines, rows: 2, hint: EXCEPT_HINT }));

/** @param {Form} form @param {Pool[]} pools */
const runRules = (form, pools) =>
  folded(runs(form) ? 'Pool, timeout and retries' : 'Failures and history',
    runs(form) && row(
      form.field('/pool', 'Pool', { options: wordsOr('by the action', pools.map(({ name }) => name)) }),
      form.field('/key', 'Key', { hint: 'Runs with one key share its limits.' }),
      form.field('/priority', 'Priority', { codec: number, placeholder: '0', hint: '0 to 9; higher goes first.' })),
    runs(form) && row(
      form.field('/timeout', 'Timeout'),
      form.field('/retry/attempts', 'Attempts', { codec: number }),
      form.field('/retry/backoff', 'First wait', { placeholder: '1s' }),
      form.field('/retry/statuses', 'Also retry on', { codec: numbers, placeholder: '404, 4xx' })),
    row(
      runs(form) && form.field('/expires', 'Give up after', { placeholder: 'never' }),
      form.field('/pause_after_failures', 'Pause after failed runs', { codec: number, placeholder: 'never' }),
      form.field('/keep', 'Keep history for')),
    form.checkbox('/metrics', 'Give it series of its own in /metrics'));

/**
 * In two parts, since a narrow screen has the preview between them.
 * @param {Form} form @param {Choices} choices @param {boolean} isStored
 */
export function jobFields(form, { pools, secrets }, isStored) {
  const schedule = form.draft.chosen(SCHEDULES).name;
  const isSeries = schedule === 'every' || schedule === 'cron';
  const running = may('admin') ? [HTTP, COMMAND, TASK, STEPS] : [HTTP, TASK, STEPS];
  const actions = [...running.map((action) => ({ ...action, uses: RUNNING })), HEARTBEAT];
  const finishesLater =
    form.draft.get('/http') && form.checkbox('/http/async', 'It answers 202, and reports the result later');
  const about = card('About', padded(
    form.field('/id', 'Id', { isFixed: isStored, hint: !isStored && 'Left empty, one is made up.' }),
    row(
      form.field('/description', 'Description', { codec: text, rows: 2 }),
      labelsField(form, 'Labels')),
    !isStored && form.checkbox('/paused', 'Start paused')));
  return [
    [about, card('Schedule', padded(form.choice('Kind of schedule', SCHEDULES), SCHEDULE_FIELDS[schedule](form)))],
    [card('Action', padded(actionFields(form, actions, secrets), finishesLater)), isSeries && seriesRules(form),
      runRules(form, pools)],
  ];
}
