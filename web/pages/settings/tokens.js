import { send } from '../../api/client.js';
import { now } from '../../api/status.js';
import { h } from '../../lib/dom.js';
import { sentence } from '../../lib/format.js';
import { done } from '../../ui/buttons.js';
import { lines } from '../../ui/codecs.js';
import { showOnce } from '../../ui/copy.js';
import { openDialog } from '../../ui/dialog.js';
import { row } from '../../ui/form.js';
import { twoLines } from '../../ui/table.js';
import { moment } from '../../ui/time.js';
import { namedList } from './named-list.js';

/** @type {[string, string][]} */
const ROLES = [
  ['read', 'Read: sees jobs, runs and pools, but no credentials'],
  ['write', 'Write: also changes jobs, but no commands'],
  ['worker', 'Worker: only leases tasks'],
  ['agent', 'Agent: runs the commands of its remote pools'],
  ['metrics', 'Metrics: only reads /metrics'],
  ['admin', 'Admin: does everything'],
];

const offerNew = () =>
  openDialog({
    title: 'New token',
    draft: '{"role":["read"]}',
    body: (form) => [
      form.field('/name', 'Name'),
      form.checkboxes('/role', 'Roles', ROLES),
      row(
        form.field('/pools', 'Only these pools', { codec: lines, rows: 2, hint: 'One on each line.' }),
        form.field('/prefix', 'Only this prefix', { placeholder: 'shop:', hint: 'Of its job ids and sets.' })),
      form.field('/expires', 'Expires', { placeholder: 'with your token', hint: 'A duration such as 90d, or a time.' }),
    ],
    verb: 'Create token',
    async act({ draft }) {
      const { name, token } = await send('POST', 'tokens', { body: draft.text });
      done(`Created ${name}`);
      const about = 'Copy it now. The server keeps only its hash, and cannot show it again.';
      showOnce({ title: `The token ${name}`, about, label: 'The token' }, token);
    },
  });

/** @param {Token} token */
function expiry({ expires_at: at }) {
  if (!at) return 'Never';
  return Date.parse(at) > now() ? moment(at) : 'Expired';
}

/** @param {Token} token */
const title = ({ name, made_by: maker }) => twoLines(h('span.name', name), maker && `Made by ${maker}`);

/** @type {import('../../ui/table.js').Column<Token>[]} */
const COLUMNS = [
  { title: 'Token', kind: 'main', cell: title },
  { title: 'Role', cell: ({ roles }) => sentence(roles.join(', ')) },
  { title: 'Pools', kind: 'main minor', cell: ({ pools }) => h('div.line', pools?.join(', ') ?? 'All') },
  { title: 'Prefix', kind: 'minor', cell: ({ prefix }) => prefix },
  { title: 'Created', kind: 'minor', cell: (token) => moment(token.created_at) },
  { title: 'Expires', kind: 'minor', cell: expiry },
];

/** @param {Visit} visit */
export const tokens = ({ signal }) =>
  namedList(signal, {
    noun: 'token',
    picture: 'key',
    about: 'Give each person and program a token of its own, with no more rights than it needs.',
    columns: COLUMNS,
    create: offerNew,
    removal: {
      verb: 'Revoke',
      past: 'Revoked',
      consequence: 'Whatever uses it, or a token that it made, is shut out at once.',
    },
  });
