// Signed webhooks, as Standard Webhooks defines them.

import { createHmac, timingSafeEqual } from 'node:crypto';

/**
 * Whether `secret` has signed this request within `tolerance` of now.
 * @param {string} secret
 * @param {Record<string, string | string[] | undefined> | Iterable<[string, string]>} headers
 * @param {string | Uint8Array} body As it came, before any parsing.
 * @param {{tolerance?: number}} [options]
 */
export function isSigned(secret, headers, body, { tolerance = 300 } = {}) {
  const key = Buffer.from(secret.trim().replace(/^whsec_/, ''), 'base64');
  if (!key.length) throw new TypeError('the secret is empty, so anyone could sign with it');
  const pairs = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  const named = new Map(pairs.map(([name, value]) => [name.toLowerCase(), String(value)]));
  const [id, timestamp, signatures] = ['id', 'timestamp', 'signature'].map((n) => named.get(`webhook-${n}`) ?? '');
  if (!/^\d{1,12}$/.test(timestamp) || Math.abs(Date.now() / 1000 - Number(timestamp)) > tolerance) return false;
  const digest = createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64');
  const expected = Buffer.from(`v1,${digest}`);
  // While a key is rotated, there is one signature for each key.
  return signatures
    .split(' ')
    .map((signature) => Buffer.from(signature))
    .some((signature) => signature.length === expected.length && timingSafeEqual(signature, expected));
}
