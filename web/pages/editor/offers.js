// The ways into the editor, for a token that may take them.

import { may } from '../../api/session.js';
import { linkButton } from '../../ui/buttons.js';

export const newJobButton = (text = 'New job') =>
  may('write') && linkButton(text, '#/new', { icon: 'plus', look: 'primary' });

/** A crontab's jobs are commands. */
export const importButton = () => may('admin') && linkButton('Import a crontab', '#/import', { icon: 'import' });
