import { read, send } from '../api/client.js';
import { faultAt } from '../api/problem.js';
import { changed } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { capitalised, count } from '../lib/format.js';
import { done } from './buttons.js';
import { openDialog } from './dialog.js';
import { untilField, untilOf } from './pause.js';

/**
 * `scope` says which of the items in the list it is for.
 * @typedef {{ route: string, verb: string, past: string, effect: string, scope: string,
 *   isDangerous?: boolean }} BulkAction
 */

/**
 * Counts what an action would touch, and asks before it acts.
 * @param {BulkAction} action @param {string} noun @param {URLSearchParams} selection
 */
export async function offerBulk({ route, verb, past, effect, scope, isDangerous }, noun, selection) {
  const query = selection.size ? selection : new URLSearchParams({ all: 'true' });
  const dryRun = { method: 'POST', query: changed(query, { dry_run: true }) };
  /** @returns {Promise<{ matched: number, denial?: string }>} */
  const rehearse = async () => JSON.parse((await read(`bulk/${route}`, dryRun)).text);
  const { matched, denial } = await rehearse();
  if (denial) {
    openDialog({ title: `This token cannot ${verb.toLowerCase()} them all`, body: () => h('p', capitalised(denial)) });
    return;
  }
  const filters = [...selection].map(([name, value]) => h('span.chip', `${name}: ${value}`));
  if (matched === 0) {
    openDialog({ title: `No ${noun}s to ${verb.toLowerCase()}`, body: () => h('p', scope) });
    return;
  }
  openDialog({
    title: `${verb} ${count(matched, noun)}?`,
    body: (form) => [
      h('p', `${effect} ${scope}`),
      h('p.chips', selection.size ? ['On every page of', filters] : 'No filter is set, so this takes in all of them.'),
      route === 'pause' && untilField(form, 'Leave it empty for a pause without an end.'),
    ],
    verb: `${verb} ${count(matched, noun)}`,
    isDangerous,
    async act(form) {
      const until = untilOf(form);
      const matchedNow = isDangerous ? (await rehearse()).matched : matched;
      if (matchedNow > matched) {
        throw faultAt('', `By now ${count(matchedNow, noun)} match, so nothing was done. Go back and look again.`);
      }
      const { matched: changedCount, refused, detail } =
        await send('POST', `bulk/${route}`, { query: changed(query, { until }) });
      done(`${past} ${count(changedCount, noun)}${refused ? `, but not ${refused} more: ${detail}` : ''}`);
    },
  });
}
