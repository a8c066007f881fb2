// Takes tasks from an external pool, and works on several at once.

import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

import { Client } from './client.js';
import { DuewheelError } from './errors.js';
import { carryOut } from './task.js';

// A stop waits for the poll under way, since hanging up could lose a task that is on its way.
const POLL_WAIT = 1;

export class Worker {
  #client;
  #pool;
  #handler;
  #concurrency;
  #ttl;
  #name;
  #isStopping = false;
  #isCutOff = false;

  /**
   * What `handler` gives is the task's output. What it throws fails the attempt.
   * A lease lasts `ttl`, and is extended every third of that until its result is stored.
   * @param {Client} client
   * @param {string} pool
   * @param {import('./task.js').Handler} handler
   * @param {{concurrency?: number, ttl?: number, name?: string}} [options]
   */
  constructor(client, pool, handler, { concurrency = 1, ttl = 60, name = `${hostname()}-${process.pid}` } = {}) {
    if (!(concurrency >= 1)) throw new RangeError(`concurrency must be at least 1, got ${concurrency}`);
    // Polls, heartbeats and results each have their own rule for trying again.
    this.#client = new Client({ ...client, patience: 0 });
    this.#pool = pool;
    this.#handler = handler;
    this.#concurrency = concurrency;
    this.#ttl = ttl;
    this.#name = name;
  }

  /**
   * Works until stop(), SIGTERM or SIGINT.
   * It outlasts any outage, but throws a refusal, as of a wrong token or pool.
   */
  async run() {
    const busy = new Set();
    const forgetSignals = onSignals(() => this.stop());
    let wake = () => {};
    try {
      while (!this.#isStopping) {
        if (busy.size >= this.#concurrency) {
          // Not Promise.race(), which would leak for as long as the slowest task takes.
          await new Promise((resolve) => (wake = () => resolve(null)));
          continue;
        }
        for (const lease of await this.#poll(this.#concurrency - busy.size)) {
          const work = this.#take(lease).finally(() => {
            busy.delete(work);
            wake();
          });
          busy.add(work);
        }
      }
    } finally {
      await Promise.all(busy);
      forgetSignals();
    }
  }

  /** Takes no more tasks. run() resolves once those under way have their results stored. */
  stop() {
    this.#isStopping = true;
  }

  /** @param {number} count */
  async #poll(count) {
    try {
      const request = { worker: this.#name, max: Math.min(count, 1000), wait: POLL_WAIT, ttl: this.#ttl };
      const leases = await this.#client.lease(this.#pool, request);
      this.#isCutOff = false;
      return leases;
    } catch (error) {
      if (!(error instanceof DuewheelError && error.isTemporary)) throw error;
      if (!this.#isCutOff) console.warn(`duewheel: waiting for the server: ${error.message}`);
      await sleep(1000 * (error.retryAfter || (this.#isCutOff ? 1 : 0.1)));
      this.#isCutOff = true;
      return [];
    }
  }

  /** @param {import('./client.js').Json} lease */
  async #take(lease) {
    if (this.#isStopping) await this.#client.release(lease.lease).catch(() => {}); // Then it expires by itself.
    else await carryOut(this.#client, lease, this.#handler, this.#ttl);
  }
}

/**
 * The first signal calls stop(), and a second ends the process. Gives a function that undoes this.
 * @param {() => void} stop
 */
function onSignals(stop) {
  function handle() {
    stop();
    forget();
  }
  function forget() {
    process.off('SIGTERM', handle).off('SIGINT', handle);
  }
  process.on('SIGTERM', handle).on('SIGINT', handle);
  return forget;
}
