// One leased task: what a handler sees of it, and its way to a stored result.

import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

import { DuewheelError, Failure } from './errors.js';
import { repeat } from './repeat.js';
import { BODY_BYTES_MAX } from './transport.js';

/** @import { Client, Json } from './client.js' */
/** @typedef {(task: Task) => unknown} Handler */

export class Task {
  #extend;

  /**
   * @param {Json} lease
   * @param {AbortSignal} lost
   * @param {(output: unknown) => Promise<boolean>} extend
   */
  constructor(lease, lost, extend) {
    /** The job's `task`. @type {any} */
    this.payload = lease.task;
    /** The run's input, or the previous step's output. @type {string | null} */
    this.input = lease.input;
    this.job = String(lease.job);
    this.run = String(lease.run);
    this.attempt = Number(lease.attempt);
    this.dueAt = String(lease.due_at);
    this.lease = String(lease.lease);
    /** Aborts once the lease has ended, as by a cancel or a timeout. No result counts then. */
    this.lost = lost;
    this.#extend = extend;
  }

  /**
   * Appends to the attempt's live output. While the server is away, that is dropped.
   * @param {unknown} output
   */
  async log(output) {
    await this.#extend(output);
  }
}

/**
 * Resolves once the handler's result is stored, or the lease has ended.
 * @param {Client} client
 * @param {Json} lease
 * @param {Handler} handler
 * @param {number} ttl
 */
export async function carryOut(client, lease, handler, ttl) {
  const [lost, done] = [new AbortController(), new AbortController()];

  /** @param {unknown} [output] */
  async function extend(output) {
    try {
      await client.extend(lease.lease, { output });
      return true;
    } catch (error) {
      console.warn(`duewheel: run ${lease.run}: the lease was not extended: ${error}`);
      if (hasEnded(error)) lost.abort(error);
      return false;
    }
  }

  const task = new Task(lease, lost.signal, extend);
  beat(extend, task, ttl, done.signal);
  try {
    await store(client, task, await handle(handler, task));
  } catch (error) {
    console.warn(`duewheel: run ${task.run}: the result was not confirmed: ${error}`);
  } finally {
    done.abort();
  }
}

/**
 * Gives the output, or a Failure.
 * @param {Handler} handler
 * @param {Task} task
 */
async function handle(handler, task) {
  try {
    return await handler(task);
  } catch (error) {
    if (error instanceof Failure) return error;
    console.error(`duewheel: run ${task.run}: the handler failed:`, error);
    return new Failure(error instanceof Error ? String(error) : inspect(error));
  }
}

/**
 * @param {Client} client
 * @param {Task} task
 * @param {unknown} result
 */
async function store(client, task, result) {
  // A task's lease names one attempt, so a repeat cannot touch the next.
  const forever = { safe: true, patience: Infinity };
  try {
    await repeat(() => report(client, task, result), forever);
  } catch (error) {
    if (hasEnded(error)) throw error;
    // Work that has succeeded must not be done again just because its output is unfit.
    const retry = result instanceof Failure && result.retry;
    const failure = new Failure(`the result could not be stored: ${error}`, { retry });
    await repeat(() => report(client, task, failure), forever);
  }
}

/**
 * @param {Client} client
 * @param {Task} task
 * @param {unknown} result
 */
async function report(client, task, result) {
  if (task.lost.aborted) return;
  const output = result instanceof Failure ? result.output : result;
  // The server may hang up on such a body, which would look like an outage.
  if (Buffer.byteLength(JSON.stringify({ output })) > BODY_BYTES_MAX) throw new RangeError('the output is over 1 MiB');
  if (result instanceof Failure) {
    await client.fail(task.lease, [...result.message].slice(0, 2000).join(''), { retry: result.retry, output });
  } else {
    await client.complete(task.lease, { output });
  }
}

/**
 * @param {() => Promise<boolean>} extend
 * @param {Task} task
 * @param {number} ttl
 * @param {AbortSignal} done
 */
async function beat(extend, task, ttl, done) {
  let pause = ttl / 3;
  while ((await sleep(pause * 1000, true, { signal: done }).catch(() => false)) && !task.lost.aborted) {
    pause = (await extend()) ? ttl / 3 : Math.min(ttl / 3, 1);
  }
}

/** @param {unknown} error */
function hasEnded(error) {
  return error instanceof DuewheelError && error.code === 'lease_ended';
}
