// Keeps /v1/events open. It serves as a doorbell: pages read again what they show.

import { SECOND } from '../lib/format.js';
import { stream } from './client.js';
import { asProblem } from './problem.js';

// The server sends a heartbeat every 10 s.
const SILENCE_MAX_MS = 25 * SECOND;
const RETRY_MS = 2 * SECOND;

/** Fires "change" when the server's data has changed, and "stale" when it has to be read at once. */
export const feed = new EventTarget();

let isLost = false;

/** The shell says so for the whole page. */
export const isOffline = () => isLost;

export const refreshAll = () => feed.dispatchEvent(new Event('stale'));

/** Returns when the connection has ended. @param {AbortController} connection @param {() => void} onOpen */
async function listen(connection, onOpen) {
  const giveUpLater = () => setTimeout(() => connection.abort(), SILENCE_MAX_MS);
  let watchdog = giveUpLater();
  let isOpen = false;
  try {
    for await (const text of stream('events', { query: { sample: true }, signal: connection.signal })) {
      clearTimeout(watchdog);
      watchdog = giveUpLater();
      if (!isOpen) onOpen();
      isOpen = true;
      if (/[^:\s]/.test(text)) feed.dispatchEvent(new Event('change'));
    }
  } catch (error) {
    asProblem(error);
  }
  clearTimeout(watchdog);
}

/**
 * A hidden tab lets go, since a browser has only six connections to a server for all its tabs.
 * @param {AbortSignal} signal @param {(state: 'live' | 'lost') => void} onState
 */
export function followEvents(signal, onState) {
  let connection = new AbortController();
  let retry = 0;

  function disconnect() {
    clearTimeout(retry);
    connection.abort();
    connection = new AbortController();
  }

  async function connect() {
    disconnect();
    if (document.hidden) return;
    const own = connection;
    await listen(own, () => {
      isLost = false;
      onState('live');
      feed.dispatchEvent(new Event('change'));
    });
    if (own !== connection) return;
    isLost = true;
    onState('lost');
    retry = setTimeout(connect, RETRY_MS);
  }

  signal.addEventListener('abort', disconnect);
  document.addEventListener('visibilitychange', connect, { signal });
  connect();
}
