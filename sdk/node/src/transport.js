// One HTTP request. Not fetch(), which cannot say whether anything was sent.

import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';

import { DuewheelError } from './errors.js';

export const BODY_BYTES_MAX = 1 << 20;

/**
 * Gives the reply's JSON, or its text.
 * @param {string} method
 * @param {string} url
 * @param {Record<string, string>} headers
 * @param {string | undefined} body
 * @param {number} timeout
 * @returns {Promise<any>}
 */
export async function send(method, url, headers, body, timeout) {
  const { protocol, host, origin } = new URL(url);
  const isTls = protocol === 'https:';
  const options = {
    method,
    headers,
    path: url.slice(origin.length), // As it is: URL would resolve an id such as "..".
    timeout: timeout * 1000,
    agent: false, // On a kept connection that has died, nobody can tell what was sent.
    autoSelectFamily: true, // Node 18 would try only one address of localhost.
  };
  const request = (isTls ? https : http).request(origin, options);
  let code = 'unreachable';
  request.on('socket', (socket) => socket.on(isTls ? 'secureConnect' : 'connect', () => (code = 'no_reply')));
  request.on('timeout', () => request.destroy(new Error('timed out')));

  /** @type {http.IncomingMessage} */
  let reply;
  let text;
  try {
    reply = await new Promise((resolve, reject) => request.on('response', resolve).on('error', reject).end(body));
    text = (await buffer(reply)).toString();
  } catch (/** @type {any} */ error) {
    throw new DuewheelError(code, `${host}: ${error.message || error.code}`);
  }
  if (Number(reply.statusCode) >= 300) throw refusal(reply, text);
  return reply.headers['content-type']?.startsWith('application/json') ? JSON.parse(text) : text;
}

/**
 * @param {http.IncomingMessage} reply
 * @param {string} text
 */
function refusal({ statusCode: status, headers }, text) {
  // A proxy's error page has no code.
  const problem = headers['content-type']?.startsWith('application/problem+json') ? JSON.parse(text) : {};
  const { code = `http_${status}`, detail = text.slice(0, 200), errors } = problem;
  return new DuewheelError(code, detail, { status, errors, retryAfter: Number(headers['retry-after']) || 0 });
}
