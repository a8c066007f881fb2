// A remote pool's agents, and the line that starts one.

import { apiUrl, send } from '../../api/client.js';
import { mayAdminister } from '../../api/session.js';
import { h } from '../../lib/dom.js';
import { number } from '../../lib/format.js';
import { card, nothing } from '../../ui/blocks.js';
import { button } from '../../ui/buttons.js';
import { showOnce } from '../../ui/copy.js';
import { state } from '../../ui/state.js';
import { table } from '../../ui/table.js';
import { ago } from '../../ui/time.js';

/** @param {string} pool */
async function showStartLine(pool) {
  const name = `agent-${pool.slice(0, 40)}-${Date.now().toString(36)}`;
  const { token } = await send('POST', 'tokens', { body: JSON.stringify({ name, role: 'agent', pools: [pool] }) });
  const line = `DUEWHEEL_TOKEN=${token} \\\n  duewheel agent --url ${new URL('..', apiUrl('')).href} --pool ${pool}`;
  const about = `Run this on the host. It has the new token ${name}, which cannot be shown again.`;
  showOnce({ title: `An agent for ${pool}`, about, label: 'The line that starts an agent' }, line);
}

/** @type {import('../../ui/table.js').Column<Agent>[]} */
const COLUMNS = [
  { title: 'Agent', kind: 'main', cell: ({ name }) => h('div.line.name', name) },
  { title: 'State', cell: (agent) => state(agent.state) },
  { title: 'Last heard', kind: 'minor', cell: ({ seen_at: at }) => at && ago(at) },
  { title: 'Version', kind: 'minor', cell: ({ version }) => h('div.line.short', version) },
  { title: 'Running', kind: 'number', cell: ({ running, slots }) => `${number(running)} of ${number(slots)}` },
];

/** @param {Pool} pool */
export const agents = ({ name, kind, agents: known = [] }) =>
  kind === 'remote' && card('Agents',
    known.length ? table(COLUMNS, known, (agent) => agent.name) : nothing('None has come yet, so its jobs wait.'),
    mayAdminister() && button('Add an agent', () => showStartLine(name), { icon: 'plus' }));
