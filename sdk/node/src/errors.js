// What the library throws, and what a handler may throw.

/**
 * A request has failed. `code`, `detail` and `errors` are the server's own.
 * Without a reply `status` is 0, and `code` is `unreachable` if nothing was sent, else `no_reply`.
 */
export class DuewheelError extends Error {
  name = 'DuewheelError';

  /**
   * @param {string} code
   * @param {string} detail
   * @param {{status?: number, errors?: {pointer: string, detail: string}[], retryAfter?: number}} [more]
   */
  constructor(code, detail, { status = 0, errors = [], retryAfter = 0 } = {}) {
    super(`${code}: ${detail}`);
    this.code = code;
    this.detail = detail;
    this.status = status;
    this.errors = errors;
    this.retryAfter = retryAfter;
  }

  get isTemporary() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }

  get changedNothing() {
    return this.code === 'unreachable' || (this.status >= 400 && this.status < 500);
  }
}

/** Fails a task's attempt. With `retry: false`, the run fails too. */
export class Failure extends Error {
  name = 'Failure';

  /**
   * @param {string} message
   * @param {{retry?: boolean, output?: unknown}} [options]
   */
  constructor(message, { retry = true, output } = {}) {
    super(message);
    this.retry = retry;
    this.output = output;
  }
}
