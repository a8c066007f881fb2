// The server's status and its clock. Countdowns go by that, since the viewer's may be wrong.

import { SECOND } from '../lib/format.js';
import { get } from './client.js';
import { setRights } from './session.js';

let offsetMs = 0;
/** @type {Promise<Status> | undefined} */
let pending;

export const now = () => Date.now() + offsetMs;

async function fetchStatus() {
  /** @type {Status} */
  const status = await get('status');
  const measuredMs = Date.parse(status.time) - Date.now();
  // Following each reply's delay would make countdowns stutter.
  if (Math.abs(measuredMs - offsetMs) > SECOND) offsetMs = measuredMs;
  setRights(status.token);
  return status;
}

/** Those who ask at the same time share one request. */
export function readStatus() {
  pending ??= fetchStatus().finally(() => (pending = undefined));
  return pending;
}
