// Addresses of pages and of the API. Pages live after the "#", so any sub-path serves them all.

/**
 * A template tag that escapes each value as one segment: path`jobs/${id}`.
 * @param {TemplateStringsArray} parts @param {string[]} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Leaves out what is empty, since the API refuses that. @param {string} base @param {Query} [query] */
export function withQuery(base, query = {}) {
  const entries = query instanceof URLSearchParams ? [...query] : Object.entries(query);
  const pairs = entries
    .filter(([, value]) => (value ?? '') !== '')
    .map(([name, value]) => `${encodeURIComponent(name)}=${encodeURIComponent(String(value))}`);
  return pairs.length ? `${base}?${pairs.join('&')}` : base;
}

/**
 * A copy with some parameters replaced; null removes one.
 * @param {URLSearchParams} query @param {Record<string, string | number | boolean | null>} changes
 */
export function changed(query, changes) {
  const copy = new URLSearchParams(query);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) copy.delete(name);
    else copy.set(name, String(value));
  }
  return copy;
}

/** The filters that each list had when it was last open. @type {Map<string, string>} */
const lastAddresses = new Map();

export const rememberAddress = () => lastAddresses.set(location.hash.split('?')[0], location.hash);

export const link = {
  /** A list, as the user left it. @param {string} list */
  back: (list) => lastAddresses.get(list) ?? list,
  /** @param {string} q */
  search: (q) => withQuery('#/search', { q }),
  /** @param {string} id */
  job: (id) => path`#/jobs/${id}`,
  /** @param {string} id */
  run: (id) => path`#/runs/${id}`,
  /** @param {string} name */
  pool: (name) => path`#/pools/${name}`,
  /** @param {Query} [query] */
  jobs: (query) => withQuery('#/jobs', query),
  /** @param {Query} [query] */
  runs: (query) => withQuery('#/runs', query),
  /** The present page, with another query. @param {Query} query */
  here: (query) => withQuery(location.hash.split('?')[0] || '#/', query),
};

/** @param {string} address */
export function go(address) {
  location.hash = address;
}
