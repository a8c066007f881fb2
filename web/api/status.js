// The server's status and its clock. Countdowns go by that, since the viewer's may be wrong.

import { SECOND } from '../lib/format.js';
import { get } from './client.js';
import { acceptToken, token } from './session.js';

let offsetMs = 0;
/** Requests in flight, by their token. @type {Map<string | null, Promise<Status>>} */
const pending = new Map();

export const now = () => Date.now() + offsetMs;

async function fetchStatus() {
  const sent = token();
  /** @type {Status} */
  const status = await get('status');
  const measuredMs = Date.parse(status.time) - Date.now();
  // Following each reply's delay would make countdowns stutter.
  if (Math.abs(measuredMs - offsetMs) > SECOND) offsetMs = measuredMs;
  if (sent === token()) acceptToken(status.token);
  return status;
}

/** Those who ask at the same time share one request. */
export function readStatus() {
  const sent = token();
  const request = pending.get(sent) ?? fetchStatus().finally(() => pending.delete(sent));
  pending.set(sent, request);
  return request;
}
