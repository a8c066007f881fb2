// An attempt's output, which follows along while the attempt runs.

import { stream } from '../api/client.js';
import { asProblem } from '../api/problem.js';
import { path } from '../lib/address.js';
import { asPlainText } from '../lib/terminal.js';

// As much as the server keeps. Past that the oldest goes, so a tab that is left open stays small.
const LENGTH_MAX = 1024 * 1024;
const PIECE_LENGTH = 16 * 1024;

/** Gives a function that adds text to the pane. @param {HTMLElement} pane */
function writer(pane) {
  // The last piece is drawn again as it grows, since a code or a line may come in two parts.
  let piece = '';
  let node = new Text();
  return (/** @type {string} */ text) => {
    const wasAtEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
    piece += text;
    if (piece.length > PIECE_LENGTH) {
      const end = piece.lastIndexOf('\n') + 1 || piece.length;
      node.data = asPlainText(piece.slice(0, end));
      pane.append(node);
      [piece, node] = [piece.slice(end), new Text()];
    }
    node.data = asPlainText(piece);
    if (!node.parentNode) pane.append(node);
    dropOldest(pane);
    if (wasAtEnd) pane.scrollTop = pane.scrollHeight;
  };
}

/** @param {HTMLElement} pane */
function dropOldest(pane) {
  let length = [...pane.childNodes].reduce((sum, node) => sum + (node.nodeValue ?? '').length, 0);
  while (length > LENGTH_MAX + PIECE_LENGTH && pane.firstChild instanceof Text && pane.childNodes.length > 1) {
    length -= pane.firstChild.length;
    pane.firstChild.remove();
  }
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
    const write = writer(pane);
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
        write(text);
      }
      if (isFirst) pane.replaceChildren();
      pane.dataset.empty = 'No output.';
    } catch (error) {
      const { message } = asProblem(error);
      if (own !== reading) return;
      if (isFirst) pane.replaceChildren();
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
