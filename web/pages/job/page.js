import { readAlerts, watches } from '../../api/alerts.js';
import { get } from '../../api/client.js';
import { isAlert, readJob } from '../../api/jobs.js';
import { may } from '../../api/session.js';
import { link, path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import * as json from '../../lib/json.js';
import {
  card, codeBlock, columns, facts, labelChips, notice, padded, pageHeader, poolLink,
} from '../../ui/blocks.js';
import { live } from '../../ui/live.js';
import { outputPane } from '../../ui/output.js';
import { readPage } from '../../ui/paging.js';
import { badge } from '../../ui/state.js';
import { ago, countdown, moment } from '../../ui/time.js';
import { jobActions } from './actions.js';
import { durations, readEndedRuns } from './durations.js';
import { explainer } from './explain.js';
import { history } from './history.js';
import { neighboursCard } from './neighbours.js';
import { pingCard } from './ping.js';
import { readUpcoming, upcoming } from './upcoming.js';

const HISTORY_LENGTH = 10;

/** @param {Alert[]} alerts */
const alertLinks = (alerts) =>
  h('a', { href: '#/settings/alerts' }, alerts.map(({ name }) => name).join(', ') || 'None: nobody hears of trouble');

/** @param {Job} job @returns {[string, View][]} */
const workFacts = ({ heartbeat, pinged_at: pingedAt, effective }) =>
  heartbeat
    ? [['Ping within', heartbeat.within], ['Last ping', pingedAt ? ago(pingedAt) : 'Never']]
    : [
      ['Pool', poolLink(effective.pool)],
      ['Key', effective.key],
      ['Timeout', effective.timeout],
      ['Attempts', `Up to ${effective.retry.attempts}`],
    ];

/** @param {Job} job @param {Alert[] | null} alerts */
const details = (job, alerts) =>
  card('Details', facts([
    ['Schedule', job.summary],
    [job.heartbeat ? 'Next due' : 'Next run', job.next_run_at && countdown(job.next_run_at)],
    ['Resumes', job.paused_until && countdown(job.paused_until)],
    ['Cancelled by', job.cancelled_by],
    ...workFacts(job),
    ['Alerts', alerts && !isAlert(job) && alertLinks(alerts.filter((alert) => watches(alert, job)))],
    ['Set', job.set && h('a', { href: link.jobs({ set: job.set }) }, job.set)],
    ['Labels', labelChips(job.labels)],
    ['Changed', moment(job.updated_at)],
  ]));

/** @param {Visit} visit */
export function jobPage({ name, query, signal }) {
  const pane = outputPane(signal);
  const durationCard = durations();
  const whyNot = explainer(name);

  async function read() {
    const { job, definition } = await readJob(name);
    const [runs, ended, preview, alerts, neighbours] = await Promise.all([
      readPage(path`jobs/${name}/runs`, query, HISTORY_LENGTH),
      readEndedRuns(name),
      readUpcoming(job, definition),
      readAlerts(),
      get(path`jobs/${name}/neighbours`),
    ]);
    return { job, definition, runs, ended, preview, alerts, neighbours };
  }

  /** @param {Run[]} runs */
  function lastOutput(runs) {
    const run = runs.find(({ attempts }) => attempts.length);
    const attempt = run?.attempts.at(-1);
    return run && attempt && card(query.has('cursor') ? 'Output' : 'Last output',
      padded(pane(run.id, attempt)),
      h('a', { href: link.run(run.id) }, 'Started ', ago(attempt.started_at)));
  }

  return live(signal, read, ({ job, definition, runs, ended, preview, alerts, neighbours }) => [
    pageHeader({
      title: job.id,
      parent: ['Jobs', link.back('#/jobs')],
      mark: badge(job.state),
      about: job.description,
      actions: (may('admin') || !neighbours.has_command_downstream) && jobActions(job),
    }),
    job.effective.fault && notice('bad', job.effective.fault),
    columns(
      [pingCard(job), neighboursCard(job, neighbours), lastOutput(runs.items), durationCard(ended),
        history(runs, query)],
      [details(job, alerts), upcoming(preview)],
      [whyNot(job), card('Definition', padded(codeBlock('The job as JSON', json.indent(definition))))]),
  ], name);
}
