// Requests to the API.

import { withQuery } from '../lib/address.js';
import { MINUTE } from '../lib/format.js';
import { Problem, asProblem, faultAt } from './problem.js';
import { notes, signOut, token } from './session.js';

// A press that comes later is meant as a new request.
const REPEAT_WITHIN_MS = 15 * MINUTE;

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
  if (problem.status === 401 && problem.code && sent === token()) signOut(problem.message);
  throw problem;
}

/** @param {string} method @param {string} path @param {Options} options */
async function exchange(method, path, options) {
  const response = await request(method, path, options);
  return { text: await response.text().catch(unreachable), tag: response.headers.get('ETag') ?? '' };
}

/**
 * The reply as it was written, and its ETag. It is for a request that changes nothing.
 * @param {string} path @param {Options & { method?: string }} [options]
 */
export const read = (path, { method = 'GET', ...options } = {}) => exchange(method, path, options);

/**
 * Changes something. Until the outcome is known, a repeat carries the same Idempotency-Key.
 * @param {string} method @param {string} path @param {Options} [options] @returns {Promise<any>}
 */
export async function send(method, path, options = {}) {
  const note = `unanswered ${method} ${withQuery(path, options.query)}`;
  const earlier = notes.get(note);
  const isRepeat = earlier?.atMs > Date.now() - REPEAT_WITHIN_MS;
  const key = isRepeat ? earlier.key : crypto.getRandomValues(new Uint32Array(4)).join('-');
  notes.set(note, { key, atMs: Date.now() });
  try {
    const headers = { ...options.headers, 'Idempotency-Key': key };
    const { text } = await exchange(method, path, { ...options, headers });
    notes.set(note, null);
    return JSON.parse(text);
  } catch (error) {
    const problem = asProblem(error);
    if (problem.status === 0 || (problem.isPassing && !problem.code)) {
      throw new Problem(0, { detail: 'No answer came, so this may or may not be done. It is safe to try again.' });
    }
    if (!problem.isPassing) notes.set(note, null);
    if (isRepeat && method === 'DELETE' && problem.status === 404) return null;
    throw Object.assign(problem, { isRepeat });
  }
}

/**
 * Stores a pool, an alert or the like, unless it has changed since it was read with `tag`.
 * Without a tag it has to be new.
 * @param {string} path @param {string} body @param {string} [tag]
 */
export const save = (path, body, tag) =>
  send('PUT', path, { body, headers: tag ? { 'If-Match': tag } : { 'If-None-Match': '*' } }).catch((error) => {
    throw !tag && asProblem(error).status === 412 ? faultAt('/name', 'that name is taken') : error;
  });

/** @param {string} path @param {Query} [query] @param {AbortSignal} [signal] @returns {Promise<any>} */
export const get = async (path, query, signal) => JSON.parse((await read(path, { query, signal })).text);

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
