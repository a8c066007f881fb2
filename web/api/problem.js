// Requests that failed, in words for a person.

/** The server words these for a program. @type {Record<string, string>} */
const WORDINGS = {
  token_expired: 'That token has expired. Sign in with another.',
  unauthorized: 'The server does not accept that token. It may have been revoked.',
  precondition_failed: 'This was changed after you opened it, so nothing was done. Open it again to see the change.',
  command_needs_admin: 'That takes in a job with a command, which only an admin may touch. Nothing was changed.',
  commands_not_allowed: 'This server runs no commands. Whoever runs it has to start it with --allow-commands.',
  idempotency_key_reused: 'Your earlier try did make a job. Look for it under Jobs, or press again to make another.',
  empty_set: 'These lines make no job. To end all of a set’s jobs, cancel them under Jobs.',
};

/** A request that failed. `status` is 0 if nothing answered. */
export class Problem extends Error {
  /** Whether the same request was sent before, and may have been carried out then. */
  isRepeat = false;

  /** @param {number} status @param {{ detail: string, code?: string, errors?: Fault[] }} body */
  constructor(status, { detail, code, errors }) {
    const wording = WORDINGS[code ?? ''];
    super(wording ?? detail);
    this.status = status;
    this.code = code;
    this.faults = errors?.length && !wording ? errors : [{ pointer: '', detail: this.message }];
  }

  /** Whether the same request might succeed later. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** A refusal of one field, made here and not by the server. @param {string} pointer @param {string} detail */
export const faultAt = (pointer, detail) => new Problem(422, { detail, errors: [{ pointer, detail }] });

/** Anything but a Problem is a bug here, and is thrown on. @param {unknown} error */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}
