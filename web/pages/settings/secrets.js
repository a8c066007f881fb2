import { getAll, send } from '../../api/client.js';
import { searchJobs } from '../../api/jobs.js';
import { faultAt } from '../../api/problem.js';
import { path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { someOf } from '../../lib/format.js';
import { done } from '../../ui/buttons.js';
import { lines, text } from '../../ui/codecs.js';
import { openDialog } from '../../ui/dialog.js';
import { twoLines } from '../../ui/table.js';
import { countdown, moment } from '../../ui/time.js';
import { namedList } from './named-list.js';

const USERS_NAMED_MAX = 10;

/** A PUT would silently replace. @param {string} name @param {Secret} [seen] */
async function requireAsSeen(name, seen) {
  const stored = (await getAll('secrets')).find((secret) => secret.name === name);
  if (stored && !seen) throw faultAt('/name', 'that name is taken');
  const state = (/** @type {Secret | undefined} */ it) => JSON.stringify([it?.updated_at, it?.origins, it?.pools]);
  if (state(stored) !== state(seen)) throw faultAt('', 'This secret was changed after you opened it. Open it again.');
}

/** @param {string} name */
async function whoUses(name) {
  const users = (await getAll('alerts')).filter((alert) => JSON.stringify(alert).includes(`{"secret":"${name}"`))
    .map((alert) => `the alert ${alert.name}`);
  for await (const { items } of searchJobs({ secret: name })) {
    users.push(...items.filter(({ state }) => state === 'active' || state === 'paused').map(({ id }) => id));
    if (users.length > USERS_NAMED_MAX) break;
  }
  if (!users.length) return 'No active or paused job uses it, and no alert.';
  return `These use it, and cannot run without it: ${someOf(users, USERS_NAMED_MAX)}.`;
}

/** @param {Secret} [secret] */
const openEditor = (secret) =>
  openDialog({
    title: secret ? 'Edit the secret' : 'New secret',
    draft: JSON.stringify(secret ?? {}),
    body: (form) => [
      form.field('/name', 'Name', { isFixed: Boolean(secret) }),
      form.field('/value', 'Value', {
        codec: text,
        rows: 2,
        isCode: true,
        hint: secret ? 'Leave it empty to keep the present value.' : 'It is never shown again.',
      }),
      form.field('/origins', 'Origins', {
        codec: lines,
        rows: 2,
        placeholder: 'https://app.example',
        hint: 'Where webhooks may send it, one on each line. Commands need none.',
      }),
      form.field('/pools', 'Granted to pools', {
        codec: lines,
        rows: 2,
        hint: 'A token that is confined to pools may use it only in these. One on each line.',
      }),
    ],
    verb: 'Save',
    async act(form) {
      const name = form.required('/name');
      await requireAsSeen(name, secret);
      // A list that is left out would stay as it is, so an emptied field has to send [].
      const { value, origins = [], pools = [] } = JSON.parse(form.draft.text);
      await send('PUT', path`secrets/${name}`, { body: JSON.stringify({ value, origins, pools }) });
      done(`Saved ${name}`);
    },
  });

/** @param {Secret} secret */
const title = ({ name, rotating_until: until }) =>
  twoLines(h('span.name', name), until && ['The old value stops signing ', countdown(until)]);

/** @type {import('../../ui/table.js').Column<Secret>[]} */
const COLUMNS = [
  { title: 'Secret', kind: 'main', cell: title },
  { title: 'Origins', kind: 'main minor', cell: ({ origins }) => h('div.line', origins.join(', ') || 'None') },
  { title: 'Pools', kind: 'main minor', cell: ({ pools }) => h('div.line', pools.join(', ') || 'None') },
  { title: 'Changed', kind: 'minor', cell: (secret) => moment(secret.updated_at) },
];

/** @param {Visit} visit */
export const secrets = ({ signal }) =>
  namedList(signal, {
    noun: 'secret',
    picture: 'lock',
    about: 'Jobs name a secret in place of a URL, a header or a variable, or sign with it.',
    columns: COLUMNS,
    create: () => openEditor(),
    edit: openEditor,
    removal: { verb: 'Delete', past: 'Deleted', consequence: whoUses },
  });
