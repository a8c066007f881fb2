// A pool's keys that are held back, or have limits of their own.

import { get, read, save, send } from '../../api/client.js';
import { faultAt } from '../../api/problem.js';
import { mayChangePools } from '../../api/session.js';
import { link, path } from '../../lib/address.js';
import { h } from '../../lib/dom.js';
import { Draft } from '../../lib/draft.js';
import { number } from '../../lib/format.js';
import { card, nothing } from '../../ui/blocks.js';
import { button, done } from '../../ui/buttons.js';
import { number as numberCodec } from '../../ui/codecs.js';
import { openDialog } from '../../ui/dialog.js';
import { row } from '../../ui/form.js';
import { holdInWords, limitsInWords, state } from '../../ui/state.js';
import { table, twoLines } from '../../ui/table.js';
import { countdown } from '../../ui/time.js';

/** @typedef {{ key: string, held?: HeldKey, limits?: KeyLimits }} Key */

/** A webhook's key is its origin, so a fuller URL would limit nothing. @param {string} key */
async function requireUsable(key) {
  const origin = /^https?:/i.test(key) && URL.canParse(key) && new URL(key).origin;
  if (!origin || key === origin || (await get('jobs', { key, limit: 1 })).items.length) return;
  throw faultAt('/key', `no job has this key; webhooks to that address have ${origin}`);
}

/** @param {string} pool @param {string} [key] */
async function offerLimits(pool, key) {
  const addressOf = (/** @type {string} */ name) => path`pools/${pool}/keys/${name}`;
  /** The limits that the user has seen, and of which key. */
  let seen = key ? { key, ...(await read(addressOf(key))) } : null;

  /** @param {import('../../ui/form.js').Form} form @param {string} typed */
  async function lookUp(form, typed) {
    await requireUsable(typed);
    seen = { key: typed, ...(await read(addressOf(typed))) };
    const { concurrency, rate, paused } = JSON.parse(seen.text);
    if (!concurrency && !rate && !paused) return;
    const both = JSON.stringify({ concurrency, rate, paused, ...JSON.parse(form.draft.text) });
    form.restart(() => (form.draft = new Draft(both)));
    throw faultAt('', 'This key has limits already. They now show beside yours: check them, and save again.');
  }

  openDialog({
    title: 'Limits of a key',
    draft: seen?.text,
    body: (form) => [
      form.field('/key', 'Key', { isFixed: Boolean(key) }),
      row(form.field('/concurrency', 'At once', { codec: numberCodec }), form.field('/rate', 'Rate')),
      form.checkbox('/paused', 'Paused'),
    ],
    verb: 'Save',
    async act(form) {
      const typed = form.required('/key');
      if (typed !== seen?.key) await lookUp(form, typed);
      await save(addressOf(typed), form.draft.text, seen?.tag);
      done('Saved the key’s limits');
    },
  });
}

/** @param {Key} it */
const nameOf = ({ key, held }) => key + (held?.path ?? '');

/** @param {string} pool @param {Key} it */
function buttons(pool, it) {
  async function reset() {
    await send('DELETE', path`pools/${pool}/keys/${it.key}`);
    done('The key has the pool’s limits again');
  }
  async function lift() {
    await send('DELETE', path`pools/${pool}/keys/${it.key}/hold`);
    done(it.held?.holds === 'key' ? 'Lifted the hold' : `Lifted the holds of ${it.key}`);
  }
  return [
    it.held && it.held.reason !== 'paused' &&
      button('Lift', lift, { look: 'plain', label: `Lift the hold of ${nameOf(it)}` }),
    button('', () => offerLimits(pool, it.key), { icon: 'edit', look: 'plain', label: `Limit ${it.key}` }),
    it.limits && button('', reset, { icon: 'trash', look: 'plain', label: `Remove the limits of ${it.key}` }),
  ];
}

/** @param {Key} it */
const why = ({ held, limits }) =>
  held ? [holdInWords(held), held.until && ['; ends ', countdown(held.until)]] : limits && limitsInWords(limits);

/** @param {Pool} pool */
export function keys({ name, keys: overrides, held_keys: heldKeys }) {
  /** @type {Map<string, Key>} */
  const all = new Map(heldKeys.map((held) => [nameOf({ key: held.key, held }), { key: held.key, held }]));
  for (const limits of overrides) all.set(limits.key, { ...all.get(limits.key), key: limits.key, limits });
  /** @param {Key} it */
  const runsOf = (it) => h('a.name', { href: link.runs({ pool: name, key: it.key }) }, nameOf(it));
  const rows = table([
    { title: 'Key', kind: 'main', cell: (it) => twoLines(runsOf(it), why(it)) },
    { title: 'State', cell: ({ held, limits }) => state(limits?.paused ? 'paused' : held ? 'held' : 'open') },
    { title: 'Queued', kind: 'number minor', cell: ({ held }) => held && number(held.queued) },
    mayChangePools() && { title: 'Actions', kind: 'buttons', cell: (it) => buttons(name, it) },
  ], [...all.values()], nameOf);
  return card('Keys', all.size ? rows : nothing('None is held, or has limits of its own.'),
    mayChangePools() && button('Limit a key…', () => offerLimits(name), { icon: 'plus', look: 'plain' }));
}

/** The keys that have the most queued runs. @param {Pool} pool @param {Backlog | null} backlog */
export function backlogByKey({ name }, backlog) {
  if (!backlog?.keys.some(({ key }) => key)) return null;
  /** @param {string} key */
  const limit = (key) =>
    button('', () => offerLimits(name, key), { icon: 'edit', look: 'plain', label: `Limit ${key}` });
  /** @param {string | null} key */
  const runsOf = (key) =>
    (key ? h('a.name', { href: link.runs({ pool: name, key, state: 'queued' }) }, key) : 'No key');
  return card('Queue by key', table([
    { title: 'Key', kind: 'main', cell: ({ key }) => h('div.line', runsOf(key)) },
    { title: 'Queued', kind: 'number', cell: ({ queued }) => number(queued) },
    mayChangePools() && { title: 'Actions', kind: 'buttons', cell: ({ key }) => key && limit(key) },
  ], backlog.keys, ({ key }) => key ?? ''), h('span.muted', `Of the oldest ${number(backlog.counted)}`));
}
