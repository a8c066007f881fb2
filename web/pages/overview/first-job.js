import { apiUrl } from '../../api/client.js';
import { may } from '../../api/session.js';
import { h } from '../../lib/dom.js';
import { codeBlock, empty } from '../../ui/blocks.js';
import { asCurl, copyButton } from '../../ui/copy.js';
import { importButton, newJobButton } from '../editor/offers.js';

/** What an empty server shows. */
export function firstJob() {
  if (!may('write')) return h('div.card', empty('jobs', 'No jobs yet', 'They show here as soon as they are made.'));
  const body = JSON.stringify({ id: 'hello', every: '10s', http: new URL('../healthz', apiUrl('')).href });
  const curl = asCurl({ method: 'POST', path: 'jobs', body });
  return h('div.card.welcome',
    empty('jobs', 'Make your first job',
      'A job is a schedule and an action: a webhook, a command, or a task for your own workers.',
      h('div.actions', newJobButton('Create a job'), importButton())),
    h('div.padded',
      h('div.spread',
        h('span.muted', 'Or from a terminal, with your token in ', h('code', 'DUEWHEEL_TOKEN'), ':'),
        copyButton('Copy', () => curl)),
      codeBlock('A first job, with curl', curl)));
}
