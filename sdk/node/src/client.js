// The API's routes as methods.

import { randomUUID } from 'node:crypto';

import { repeat } from './repeat.js';
import { send } from './transport.js';

/** @typedef {Record<string, any>} Json */
/** @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Query */

export class Client {
  /**
   * `url` and `token` default to DUEWHEEL_URL and DUEWHEEL_TOKEN.
   * A try may take `timeout`. A request is repeated for up to `patience`, where that is safe.
   * @param {{url?: string, token?: string, timeout?: number, patience?: number}} [options]
   */
  constructor({ url, token, timeout = 30, patience = 60 } = {}) {
    url ||= process.env.DUEWHEEL_URL || 'http://127.0.0.1:8421';
    if (!/^https?:\/\//.test(url)) throw new TypeError(`the URL must start with http:// or https://, got ${url}`);
    const { origin, pathname } = new URL(url);
    this.url = origin + pathname.replace(/\/+$/, '');
    this.token = token ?? process.env.DUEWHEEL_TOKEN ?? '';
    this.timeout = timeout;
    this.patience = patience;
  }

  /**
   * Creates a job. `wait` holds the reply until its first run has finished.
   * @param {Json} job
   * @param {{idempotencyKey?: string, wait?: number}} [options]
   */
  submit(job, { idempotencyKey, wait } = {}) {
    idempotencyKey ||= randomUUID();
    return this.#json('POST', '/v1/jobs', job, { query: { wait: duration(wait) }, wait, idempotencyKey });
  }

  /**
   * Creates or replaces a job.
   * @param {string} jobId
   * @param {Json} job
   */
  put(jobId, job) {
    // With `in`, a repeat would arm a one-shot again.
    return this.#json('PUT', pathOf('jobs', jobId), job, { safe: !job.in });
  }

  /** @param {string} jobId */
  getJob(jobId) {
    return this.#json('GET', pathOf('jobs', jobId));
  }

  /** @param {Query} [filters] */
  jobs(filters) {
    return this.items('/v1/jobs', filters);
  }

  /**
   * @param {string} jobId
   * @param {{until?: string}} [options]
   */
  pause(jobId, { until } = {}) {
    return this.#json('POST', pathOf('jobs', jobId, 'pause'), undefined, { query: { until }, safe: true });
  }

  /** @param {string} jobId */
  resume(jobId) {
    return this.#json('POST', pathOf('jobs', jobId, 'resume'), undefined, { safe: true });
  }

  /**
   * @param {string} jobId
   * @param {{interrupt?: boolean}} [options]
   */
  cancel(jobId, { interrupt } = {}) {
    return this.#json('DELETE', pathOf('jobs', jobId), undefined, { query: { interrupt }, safe: true });
  }

  /**
   * Starts an extra run of a job. `wait` holds the reply until that has finished.
   * @param {string} jobId
   * @param {{input?: unknown, idempotencyKey?: string, wait?: number}} [options]
   */
  run(jobId, { input, idempotencyKey, wait } = {}) {
    idempotencyKey ||= randomUUID();
    const query = { wait: duration(wait) };
    return this.#json('POST', pathOf('jobs', jobId, 'run'), { input }, { query, wait, idempotencyKey });
  }

  /**
   * @param {string} runId
   * @param {{wait?: number}} [options]
   */
  getRun(runId, { wait } = {}) {
    return this.#json('GET', pathOf('runs', runId), undefined, { query: { wait: duration(wait) }, wait });
  }

  /** @param {Query} [filters] */
  runs(filters) {
    return this.items('/v1/runs', filters);
  }

  /**
   * @param {string} runId
   * @returns {Promise<string>}
   */
  output(runId) {
    return this.request('GET', pathOf('runs', runId, 'output'));
  }

  /**
   * @param {string} pool
   * @param {{worker?: string, max?: number, wait?: number, ttl?: number}} [options]
   * @returns {Promise<Json[]>}
   */
  async lease(pool, { worker, max, wait, ttl } = {}) {
    const body = { worker, max, wait: duration(wait), ttl: duration(ttl) };
    return (await this.#json('POST', pathOf('pools', pool, 'lease'), body, { wait })).items;
  }

  /**
   * If an earlier try has got through, this throws `lease_ended`.
   * @param {string} lease
   * @param {{output?: unknown}} [options]
   */
  complete(lease, { output } = {}) {
    return this.#json('POST', pathOf('leases', lease, 'complete'), { output }, { safe: true });
  }

  /**
   * @param {string} lease
   * @param {string} error
   * @param {{retry?: boolean, output?: unknown}} [options]
   */
  fail(lease, error, { retry = true, output } = {}) {
    const body = { error, retry, output: output ?? undefined };
    // A webhook's lease also serves its next attempt, which a repeat could fail.
    return this.#json('POST', pathOf('leases', lease, 'fail'), body, { safe: !retry });
  }

  /**
   * @param {string} lease
   * @param {{ttl?: number, output?: unknown}} [options]
   */
  extend(lease, { ttl, output } = {}) {
    const body = { ttl: duration(ttl), output: output ?? undefined };
    // A repeat would append the output twice.
    return this.#json('POST', pathOf('leases', lease, 'extend'), body, { safe: body.output === undefined });
  }

  /**
   * Gives a task back, and spends no attempt.
   * @param {string} lease
   */
  release(lease) {
    return this.#json('POST', pathOf('leases', lease, 'release'), {}, { safe: true });
  }

  /**
   * All of any list. It reads a page at a time.
   * @param {string} path
   * @param {Query} [query]
   * @returns {AsyncGenerator<Json, void>}
   */
  async *items(path, query) {
    for (;;) {
      const page = await this.#json('GET', path, undefined, { query });
      yield* page.items;
      if (page.next === null) return;
      query = { ...query, cursor: page.next };
    }
  }

  /**
   * Calls any route. `safe` allows a repeat of a write that may have happened.
   * `wait` is how long the server has been asked to hold its reply.
   * @param {string} method
   * @param {string} path
   * @param {unknown} [body]
   * @param {{query?: Query, safe?: boolean, idempotencyKey?: string, wait?: number}} [options]
   * @returns {Promise<any>}
   */
  async request(method, path, body, { query = {}, safe = false, idempotencyKey, wait = 0 } = {}) {
    /** @type {Record<string, string>} */
    const headers = { 'Content-Type': 'application/json' };
    if (this.token) headers.Authorization = `Bearer ${this.token}`;
    if (idempotencyKey) headers['Idempotency-Key'] = idempotencyKey;
    const url = this.url + path + queryOf(query);
    const data = JSON.stringify(body ?? undefined);
    return repeat(() => send(method, url, headers, data, this.timeout + wait), {
      safe: safe || method === 'GET' || Boolean(idempotencyKey),
      patience: this.patience,
    });
  }

  /**
   * @param {Parameters<Client['request']>} call
   * @returns {Promise<Json>}
   */
  #json(...call) {
    return this.request(...call);
  }
}

/** @param {string[]} parts */
function pathOf(...parts) {
  return `/v1/${parts.map(encodeURIComponent).join('/')}`;
}

/** @param {Query} query */
function queryOf(query) {
  const pairs = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) pairs.append(name, String(value));
  }
  return pairs.size ? `?${pairs}` : '';
}

/** @param {number | undefined} seconds */
function duration(seconds) {
  return seconds === undefined ? undefined : `${Math.round(seconds * 1000)}ms`;
}
