import { ifUnchanged, mayChange } from '../../api/jobs.js';
import { path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { card, codeBlock, padded } from '../../ui/blocks.js';
import { button, posting } from '../../ui/buttons.js';
import { copyButton } from '../../ui/copy.js';
import { confirm } from '../../ui/dialog.js';

/** A second renewal would end a URL that the user has not seen. @param {Job} job */
const offerRenewal = (job) =>
  confirm(`Renew the URL of ${job.id}?`, 'The present one stops working at once.', 'Renew URL',
    posting(path`jobs/${job.id}/ping/renew`, `Renewed the URL of ${job.id}`, ifUnchanged(job)));

/** @param {Job} job */
export function pingCard(job) {
  if (typeof job.ping !== 'string') return null;
  const url = new URL(job.ping, location.origin + location.pathname).href;
  return card('Ping URL', padded(
    codeBlock('The ping URL', url),
    h('p.muted', 'Call it when the work has succeeded. Add /start, /fail or the exit code to say more.'),
    h('div.actions',
      copyButton('Copy', () => url),
      mayChange(job) && button('Renew…', () => offerRenewal(job), { icon: 'retry' }))));
}
