// An attempt's output, which follows along while the attempt runs.

import { asProblem, stream } from '../api/client.js';
import { path } from '../lib/address.js';

// As much as the server keeps. Past that the oldest goes, so a tab that is left open stays small.
const LENGTH_MAX = 1024 * 1024;
const PIECE_LENGTH = 16 * 1024;
// eslint-disable-next-line no-control-regex -- A terminal's colour codes start with an escape.
const COLOUR_CODE = /\x1b\[[\d;]*[mK]/g;

/** @param {HTMLElement} pane @param {string} text */
function append(pane, text) {
  const wasAtEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
  const last = pane.lastChild;
  const joins = last instanceof Text && last.length < PIECE_LENGTH;
  const piece = ((joins ? last.data : '') + text).replace(COLOUR_CODE, '');
  if (joins) last.replaceData(0, last.length, piece);
  else pane.append(piece);

  let length = [...pane.childNodes].reduce((sum, node) => sum + (node.nodeValue ?? '').length, 0);
  while (length > LENGTH_MAX + PIECE_LENGTH && pane.firstChild instanceof Text && pane.childNodes.length > 1) {
    length -= pane.firstChild.length;
    pane.firstChild.remove();
  }
  if (wasAtEnd) pane.scrollTop = pane.scrollHeight;
}

/**
 * Gives a function that points the pane at an attempt and returns it. Calling that again for the
 * same attempt changes nothing, unless the stream had broken off.
 * @param {AbortSignal} signal
 */
export function outputPane(signal) {
  const pane = Object.assign(document.createElement('pre'), { className: 'code output', tabIndex: 0 });
  pane.role = 'group';
  pane.ariaLabel = 'Output text';
  let shown = '';
  let reading = new AbortController();

  function stop() {
    reading.abort();
    reading = new AbortController();
    shown = '';
  }

  /** @param {string} run @param {Attempt} attempt */
  async function read(run, attempt) {
    const own = reading;
    const query = { attempt: attempt.number, follow: !attempt.finished_at };
    // What is there stays until its successor has come, so that a frequent job does not flicker.
    let isFirst = Boolean(attempt.finished_at);
    if (!isFirst) pane.replaceChildren();
    pane.dataset.empty = attempt.finished_at ? 'Loading…' : 'No output yet.';
    try {
      for await (const text of stream(path`runs/${run}/output`, { query, signal: own.signal })) {
        if (own !== reading) return;
        if (isFirst) pane.replaceChildren();
        isFirst = false;
        append(pane, text);
      }
      if (isFirst) pane.replaceChildren();
      pane.dataset.empty = 'No output.';
    } catch (error) {
      const { message } = asProblem(error);
      if (own !== reading) return;
      pane.dataset.empty = message;
      shown = '';
    }
  }

  signal.addEventListener('abort', stop);
  // As with the events, a hidden tab holds no connection.
  document.addEventListener('visibilitychange', () => document.hidden && stop(), { signal });
  return (/** @type {string} */ run, /** @type {Attempt} */ attempt) => {
    const wanted = `${run} ${attempt.number}`;
    if (shown !== wanted) {
      stop();
      shown = wanted;
      read(run, attempt);
    }
    return pane;
  };
}
