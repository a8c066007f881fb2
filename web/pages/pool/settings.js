// The dialog that makes a pool or changes one.

import { read, save } from '../../api/client.js';
import { go, link, path } from '../../lib/address.js';
import * as json from '../../lib/json.js';
import { done } from '../../ui/buttons.js';
import { number } from '../../ui/codecs.js';
import { openDialog } from '../../ui/dialog.js';
import { row } from '../../ui/form.js';

/** @typedef {import('../../ui/form.js').Form} Form */

/** Each kind, with the members that size it. @type {Record<string, { label: string, sizes: string[] }>} */
const KINDS = {
  fixed: { label: 'Fixed: a set number of workers', sizes: ['size'] },
  cached: { label: 'Cached: grows and shrinks', sizes: ['core', 'max', 'keep_alive'] },
  parallel: { label: 'Parallel: a worker for each CPU', sizes: ['size'] },
  work_stealing: { label: 'Work stealing: a lane for each worker', sizes: ['size'] },
  single: { label: 'Single: strictly in order', sizes: [] },
  immediate: { label: 'Immediate: webhooks on one event loop', sizes: ['max'] },
  external: { label: 'External: your own workers', sizes: ['max'] },
  remote: { label: 'Remote: commands on agents', sizes: ['max'] },
};
/** @type {Record<string, string>} */
const ALIASES = { scheduled: 'fixed', elastic: 'cached' };
/** @type {Record<string, string>} */
const SIZE_LABELS = { size: 'Workers', core: 'At least', max: 'At most', keep_alive: 'Retire after' };

/** A pool may also have been given a range where its kind has one size. @param {Form} form */
function sizesOf({ draft }) {
  const { sizes } = KINDS[draft.word('/kind')];
  return sizes.includes('size') && draft.get('/has_range') ? KINDS.cached.sizes : sizes;
}

/** @param {Form} form */
const fields = (form) => [
  form.field('/kind', 'Kind', { options: Object.entries(KINDS).map(([kind, { label }]) => [kind, label]) }),
  row(sizesOf(form).map((name) => form.field(`/${name}`, SIZE_LABELS[name], { codec: number }))),
  row(
    form.field('/queue_capacity', 'Queue holds', { codec: number, placeholder: '1000000' }),
    form.field('/rate', 'Rate', { placeholder: 'Such as 100/s' })),
  row(
    form.field('/per_key/concurrency', 'At once for each key', { codec: number }),
    form.field('/per_key/rate', 'Rate for each key')),
  form.checkbox('/public_only', 'Refuse loopback and private addresses'),
];

/** @param {string} name @param {Form} form @param {string} [tag] */
function put(name, form, tag) {
  const members = ['kind', ...sizesOf(form), 'queue_capacity', 'rate', 'per_key', 'public_only'];
  return save(path`pools/${name}`, json.only(form.draft.text, members), tag);
}

export const offerNewPool = () =>
  openDialog({
    title: 'New pool',
    draft: '{"kind":"fixed","size":4}',
    body: (form) => [form.field('/name', 'Name'), fields(form)],
    verb: 'Create pool',
    async act(form) {
      const name = form.required('/name');
      await put(name, form);
      go(link.pool(name));
      done(`Created ${name}`);
    },
  });

/** @param {string} name */
export async function offerPoolSettings(name) {
  const { text, tag } = await read(path`pools/${name}`);
  /** @type {Pool} */
  const pool = JSON.parse(text);
  const kind = ALIASES[pool.kind] ?? pool.kind;
  const hasRange = KINDS[kind].sizes.includes('size') && pool.core !== pool.max;
  openDialog({
    title: `Resize ${pool.name}`,
    draft: JSON.stringify({ ...pool, kind, size: pool.max, has_range: hasRange || null }),
    body: fields,
    verb: 'Save',
    async act(form) {
      await put(name, form, tag);
      done(`Saved ${pool.name}`);
    },
  });
}
