import { send } from '../../api/client.js';
import { ifUnchanged, isAlert, mayChange } from '../../api/jobs.js';
import { go, link, path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { button, done, linkButton, posting } from '../../ui/buttons.js';
import { confirm, openDialog } from '../../ui/dialog.js';
import { pauseUntilButton } from '../../ui/pause.js';

/** @param {string} id */
const offerCancel = (id) =>
  openDialog({
    title: `Cancel ${id}?`,
    body: (form) => [
      h('p', 'It will not run again, and its waiting runs are cancelled. Its history stays.'),
      form.checkbox('/interrupt', 'Also interrupt an attempt that is running'),
    ],
    verb: 'Cancel job',
    isDangerous: true,
    async act({ draft }) {
      await send('DELETE', path`jobs/${id}`, { query: { interrupt: draft.get('/interrupt') } });
      done(`Cancelled ${id}`);
    },
  });

/** @param {Job} job */
const offerErase = ({ id, version }) =>
  confirm(`Erase ${id}?`, 'Its runs and their output go with it. This cannot be undone.', 'Erase job', async () => {
    await send('DELETE', path`jobs/${id}`, { query: { purge: true }, headers: ifUnchanged({ version }) });
    go(link.back('#/jobs'));
    done(`Erased ${id}`);
  });

/** @param {Job} job */
export function jobActions(job) {
  if (!mayChange(job) || isAlert(job)) return null;
  const { id, state } = job;
  /** @param {string} verb @param {string} past */
  const act = (verb, past) => posting(path`jobs/${id}/${verb}`, `${past} ${id}`);
  return [
    state !== 'cancelled' && !job.heartbeat &&
      button('Run now', act('run', 'Made a run of'), { icon: 'play', look: 'primary' }),
    state === 'active' && button('Pause', act('pause', 'Paused'), { icon: 'pause' }),
    state === 'active' && pauseUntilButton(id, path`jobs/${id}`),
    state === 'paused' && button('Resume', act('resume', 'Resumed'), { icon: 'play' }),
    linkButton('Edit', path`#/edit/${id}`, { icon: 'edit' }),
    linkButton('Clone', path`#/clone/${id}`, { icon: 'copy' }),
    state === 'active' || state === 'paused'
      ? button('Cancel…', () => offerCancel(id), { icon: 'close' })
      : button('Erase…', () => offerErase(job), { icon: 'trash' }),
  ];
}
