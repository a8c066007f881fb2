import { withQuery } from '../lib/address.js';
import { signOut, token } from './session.js';

/** A request that failed. `status` is 0 if nothing answered. */
export class Problem extends Error {
  /** @param {number} status @param {{ detail: string, code?: string, errors?: Fault[] }} body */
  constructor(status, { detail, code, errors }) {
    super(detail);
    this.status = status;
    this.code = code;
    this.faults = errors?.length ? errors : [{ pointer: '', detail }];
  }

  /** Whether the same request might succeed later. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** A refusal of one field, made here and not by the server. @param {string} pointer @param {string} detail */
export const faultAt = (pointer, detail) => new Problem(422, { detail, errors: [{ pointer, detail }] });

/** Anything but a Problem is a bug here, and is thrown on. @param {unknown} error */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}

/** @param {string} path Below /v1. @param {Query} [query] */
export const apiUrl = (path, query) =>
  new URL(withQuery(`v1/${path}`, query), location.origin + location.pathname).href;

/** @returns {never} */
function unreachable() {
  throw new Problem(0, { detail: 'The server cannot be reached.' });
}

/** @param {Response} response */
async function problemOf(response) {
  const isOurs = response.headers.get('Content-Type') === 'application/problem+json';
  const body = isOurs
    ? await response.json().catch(unreachable)
    : { detail: `A proxy in front of the server answered ${response.status}.` };
  return new Problem(response.status, body);
}

/**
 * @typedef {{ query?: Query, body?: string, headers?: Record<string, string>, signal?: AbortSignal }} Options
 */

/** @param {string} method @param {string} path @param {Options} options */
async function request(method, path, { query, body, headers, signal }) {
  // A browser would resolve such a segment, and so send the request to another route.
  if (/\/\.\.?(\/|$)/.test(path)) {
    throw new Problem(422, { detail: 'A browser cannot address a name that is only dots.' });
  }
  const sent = token() ?? '';
  const init = { method, body, signal, headers: { ...headers, 'X-Api-Key': sent } };
  const response = await fetch(apiUrl(path, query), init).catch(unreachable);
  if (response.ok) return response;
  const problem = await problemOf(response);
  if (problem.code === 'unauthorized' && sent === token()) {
    signOut('The server does not accept that token. It may have expired or been revoked.');
  }
  throw problem;
}

/** The reply as it was written. @param {string} method @param {string} path @param {Options} [options] */
export async function sendForText(method, path, options = {}) {
  return (await request(method, path, options)).text().catch(unreachable);
}

/** @param {string} method @param {string} path @param {Options} [options] @returns {Promise<any>} */
export async function send(method, path, options) {
  return JSON.parse((await sendForText(method, path, options)) || 'null');
}

/** @param {string} path @param {Query} [query] */
export const get = (path, query) => send('GET', path, { query });

/** Every item of a list that is known to be short. @param {string} path @returns {Promise<any[]>} */
export async function getAll(path) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** For a form that creates with PUT, which would silently replace. @param {string} list @param {string} name */
export async function requireUnused(list, name) {
  if ((await getAll(list)).some((item) => item.name === name)) throw faultAt('/name', 'that name is taken');
}

/** Yields a reply's text as it arrives. @param {string} path @param {Options} options */
export async function* stream(path, options) {
  const { body } = await request('GET', path, options);
  const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    const { done, value } = await reader.read().catch(unreachable);
    if (done) return;
    yield value;
  }
}
