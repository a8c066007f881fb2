// The token, which all tabs of a browser share, and what it may do.

// Servers under different sub-paths share the browser's storage.
const keyOf = (/** @type {string} */ name) => `duewheel ${name} ${location.pathname}`;
const TOKEN = keyOf('token');
// Changes when a session ends, so that a tab that was closed or asleep learns of it.
const LAST_END = keyOf('last end');
const ROLES = ['read', 'write', 'admin'];

const otherTabs = new BroadcastChannel(keyOf('session'));

/** Fires "start" when another tab has given this one a token, and "end" when the token is given up. */
export const session = new EventTarget();

function storedToken() {
  if (sessionStorage.getItem(LAST_END) !== localStorage.getItem(LAST_END)) forgetInTab();
  return localStorage.getItem(TOKEN) ?? sessionStorage.getItem(TOKEN);
}

/** A tab keeps to its token until it is told of another. @type {string | null} */
let current = storedToken();
/** Set while the server has yet to accept a token that was typed here. @type {{ outlivesTabs: boolean } | null} */
let trial = null;
/** @type {Rights} */
let rights = { name: '', role: 'read', pools: null, prefix: null };

export const token = () => current;

function forgetInTab() {
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith('duewheel ') && key.endsWith(` ${location.pathname}`)) sessionStorage.removeItem(key);
  }
  const lastEnd = localStorage.getItem(LAST_END);
  if (lastEnd) sessionStorage.setItem(LAST_END, lastEnd);
}

/** @param {string} value */
function keepInTab(value) {
  forgetInTab();
  current = value;
  trial = null;
  sessionStorage.setItem(TOKEN, value);
}

/** @param {string} [reason] */
function endInTab(reason) {
  current = null;
  trial = null;
  forgetInTab();
  session.dispatchEvent(new CustomEvent('end', { detail: reason }));
}

/** Other tabs hear of it only once the server has accepted it. @param {string} value @param {boolean} outlivesTabs */
export function tryToken(value, outlivesTabs) {
  current = value;
  trial = { outlivesTabs };
}

/** The rights only decide what is offered: the server decides what is allowed. @param {Rights} granted */
export function acceptToken(granted) {
  rights = granted;
  if (!trial || !current) return;
  if (trial.outlivesTabs) localStorage.setItem(TOKEN, current);
  else if (localStorage.getItem(TOKEN) !== current) localStorage.removeItem(TOKEN);
  keepInTab(current);
  otherTabs.postMessage({ start: current });
}

/** @param {string} [reason] For the sign-in page to show. */
export function signOut(reason) {
  if (!trial) {
    localStorage.removeItem(TOKEN);
    localStorage.setItem(LAST_END, String(Date.now()));
    otherTabs.postMessage({ end: current, reason });
  }
  endInTab(reason);
}

otherTabs.onmessage = (/** @type {MessageEvent} */ { data }) => {
  const { asks, offer, start, end, reason } = data;
  if (asks && current && !trial) otherTabs.postMessage({ offer: current });
  if (end && end === current) endInTab(reason);
  const given = start ?? (current ? null : offer);
  if (given && given !== current) {
    keepInTab(given);
    session.dispatchEvent(new Event('start'));
  }
};

/** If one of them is signed in, "start" follows. */
export const askOtherTabs = () => otherTabs.postMessage({ asks: true });

/** What a tab keeps through a reload, and forgets when its session ends. */
export const notes = {
  /** @param {string} name @returns {any} */
  get: (name) => JSON.parse(sessionStorage.getItem(keyOf(name)) ?? 'null'),
  /** Null removes it. @param {string} name @param {unknown} value */
  set(name, value) {
    sessionStorage.removeItem(keyOf(name));
    try {
      if (value !== null) sessionStorage.setItem(keyOf(name), JSON.stringify(value));
    } catch {
      // The storage is full, which must not stop the work itself.
    }
  },
};

export const tokenName = () => rights.name;

/** @param {Role} needed */
export const may = (needed) => ROLES.indexOf(rights.role) >= ROLES.indexOf(needed);

/** Null if the token is for all pools. */
export const ownPools = () => rights.pools;

/** Null if the token is for all ids. */
export const ownPrefix = () => rights.prefix;

/** Whether it may touch what belongs to no pool, such as tokens and alerts. */
export const mayAdminister = () => may('admin') && !ownPools() && !rights.prefix;

/** A change to a pool affects jobs outside any prefix. */
export const mayChangePools = () => may('admin') && !rights.prefix;

/** A pool's report names jobs that the token cannot open. @param {string} id */
export const mayOpenJob = (id) => (id.startsWith('alert~') ? mayAdminister() : id.startsWith(rights.prefix ?? ''));
