// When a request is tried again.

import { setTimeout as sleep } from 'node:timers/promises';

import { DuewheelError } from './errors.js';

/**
 * Calls until it succeeds, for up to `patience`. `safe` says that it may take effect twice.
 * @template T
 * @param {() => Promise<T>} call
 * @param {{safe: boolean, patience: number}} options
 * @returns {Promise<T>}
 */
export async function repeat(call, { safe, patience }) {
  const deadlineMs = performance.now() + patience * 1000;
  for (let backoffMs = 100; ; backoffMs = Math.min(2 * backoffMs, 2000)) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof DuewheelError)) throw error;
      // At random, so that clients do not all come back at once after a restart.
      const pauseMs = error.retryAfter * 1000 + (backoffMs * (1 + Math.random())) / 2;
      const mayRepeat = error.isTemporary && (safe || error.changedNothing);
      if (!mayRepeat || performance.now() + pauseMs > deadlineMs) throw error;
      await sleep(pauseMs);
    }
  }
}
