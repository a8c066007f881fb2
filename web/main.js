// Chooses between the sign-in page and the dashboard.

import { asProblem } from './api/problem.js';
import { askOtherTabs, session, signOut, token, tokenName, tryToken } from './api/session.js';
import { readStatus } from './api/status.js';
import { h, render } from './lib/dom.js';
import { SECOND } from './lib/format.js';
import { signInPage } from './pages/sign-in.js';
import { shell } from './shell.js';
import { empty } from './ui/blocks.js';
import { ignoreSecondClicks } from './ui/buttons.js';
import { applyTheme } from './ui/theme.js';
import { startTicking } from './ui/time.js';
import { toast } from './ui/toast.js';

const RETRY_MS = 2 * SECOND;
const app = /** @type {Element} */ (document.getElementById('app'));
let screen = new AbortController();

function nextScreen() {
  screen.abort();
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  screen = new AbortController();
  return screen.signal;
}

/** @param {string} [reason] */
function showSignIn(reason) {
  nextScreen();
  document.title = 'Sign in · duewheel';
  render(app, signInPage(reason, start));
  app.querySelector('input')?.focus();
}

async function start() {
  if (!token()) return showSignIn();
  if (/[^ -~]/.test(token() ?? '')) return signOut('That is not a token: it has characters that none has.');
  const signal = nextScreen();
  try {
    await readStatus();
    if (!signal.aborted) render(app, shell(signal));
  } catch (error) {
    const { status, message } = asProblem(error);
    if (signal.aborted) return;
    if (status === 403) return signOut('That token is for a worker or for metrics. Use one with another role.');
    render(app, h('main.gate', empty('warning', message, 'Trying again…')));
    setTimeout(() => signal.aborted || start(), RETRY_MS);
  }
}

/** Whether the address held a token. It is gone from there, and from the tab's history, afterwards. */
function takeTokenFromLink() {
  const [, value] = /^#token=(.*)/.exec(location.hash) ?? [];
  if (value === undefined) return false;
  history.replaceState(null, '', '#/');
  tryToken(new URLSearchParams(`token=${value.replaceAll('+', '%2B')}`).get('token') ?? '', false);
  return true;
}

session.addEventListener('end', (event) => showSignIn(/** @type {CustomEvent} */ (event).detail));
session.addEventListener('start', async () => {
  render(app, null);
  await start();
  if (tokenName()) toast(`Signed in as ${tokenName()}, as in another tab`, 'good');
});
addEventListener('hashchange', () => takeTokenFromLink() && start());
applyTheme();
ignoreSecondClicks();
startTicking();
takeTokenFromLink();
if (!token()) askOtherTabs();
start();
