// A client, a worker and a check of signatures for duewheel. Durations are in seconds.

export { Client } from './client.js';
export { DuewheelError, Failure } from './errors.js';
export { isSigned } from './signature.js';
export { Task } from './task.js';
export { Worker } from './worker.js';

/** @typedef {import('./client.js').Json} Json */
