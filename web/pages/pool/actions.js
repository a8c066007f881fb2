import { send } from '../../api/client.js';
import { mayChangePools } from '../../api/session.js';
import { go, path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { button, done, posting } from '../../ui/buttons.js';
import { confirm, openDialog } from '../../ui/dialog.js';
import { pauseUntilButton } from '../../ui/pause.js';
import { offerPoolSettings } from './settings.js';

/** @type {[string, string][]} */
const MODES = [
  ['drain', 'Work off the queue'],
  ['finish', 'Finish only what is running'],
  ['now', 'Interrupt, and cancel the queue'],
];

/** @param {string} name */
const offerShutdown = (name) =>
  openDialog({
    title: `Shut down ${name}?`,
    draft: '{"mode":"drain"}',
    body: (form) => [
      h('p', 'Until it is resumed, submissions are refused and stored jobs wait.'),
      form.field('/mode', 'Present work', { options: MODES }),
    ],
    verb: 'Shut down',
    isDangerous: true,
    async act({ draft }) {
      await send('POST', path`pools/${name}/shutdown`, { body: draft.text });
      done(`Shut down ${name}`);
    },
  });

/** @param {string} name */
const offerDelete = (name) =>
  confirm(`Delete ${name}?`, 'Only a pool that no live job uses can be deleted.', 'Delete pool', async () => {
    await send('DELETE', path`pools/${name}`);
    go('#/pools');
    done(`Deleted ${name}`);
  });

/** @param {Pool} pool */
export function poolActions(pool) {
  const { name, state } = pool;
  /** @param {string} verb @param {string} past */
  const act = (verb, past) => posting(path`pools/${name}/${verb}`, `${past} ${name}`);
  return mayChangePools() && [
    button('Resize…', () => offerPoolSettings(name), { icon: 'settings' }),
    state === 'open'
      ? button('Pause', act('pause', 'Paused'), { icon: 'pause' })
      : button('Resume', act('resume', 'Resumed'), { icon: 'play', look: 'primary' }),
    state === 'open' && pauseUntilButton(name, path`pools/${name}`),
    state !== 'closed' && button('Shut down…', () => offerShutdown(name), { icon: 'power' }),
    !pool.built_in && button('Delete…', () => offerDelete(name), { icon: 'trash' }),
  ];
}
