// What surrounds every page: the navigation, and the state of the connection and of the server.

import { followEvents } from './api/events.js';
import { asProblem } from './api/problem.js';
import { signOut, tokenName } from './api/session.js';
import { readStatus } from './api/status.js';
import { go, link } from './lib/address.js';
import { h, region, render } from './lib/dom.js';
import { sentence } from './lib/format.js';
import { resolve } from './router.js';
import { brand, notice } from './ui/blocks.js';
import { button } from './ui/buttons.js';
import { icon } from './ui/icons.js';
import { watch } from './ui/live.js';
import { toggleTheme } from './ui/theme.js';

/** @type {import('./ui/icons.js').IconName[]} */
const SECTIONS = ['overview', 'jobs', 'timeline', 'runs', 'pools', 'settings'];

/** @type {Record<string, View>} */
const CONNECTIONS = {
  connecting: [icon('idle', 'quiet'), 'Connecting'],
  live: [icon('active', 'good'), 'Live'],
  lost: [icon('warning', 'warn'), 'Offline'],
};

/** @param {string} section */
const navigation = (section) =>
  h('nav.sections', { 'aria-label': 'Sections' }, SECTIONS.map((name) =>
    h('a', { href: name === 'overview' ? '#/' : `#/${name}`, 'aria-current': name === section && 'page' },
      icon(name), sentence(name))));

/** @param {string} text */
function searchBox(text) {
  /** @param {SubmitEvent & { currentTarget: HTMLFormElement }} event */
  function onsubmit(event) {
    event.preventDefault();
    go(link.search(String(new FormData(event.currentTarget).get('q')).trim()));
  }
  const props = { type: 'search', name: 'q', value: text, autocapitalize: 'off', autocomplete: 'off' };
  return h('form.search', { role: 'search', 'aria-label': 'Jobs and runs', onsubmit },
    icon('search'), h('input', { ...props, 'aria-label': 'Search', placeholder: 'Search' }));
}

/** @param {Status} status */
function troubleOf(status) {
  if (status.stopping) return 'The server is shutting down, and starts nothing more.';
  if (!status.can_write) return 'The store cannot write. Nothing starts until it can; the server’s log says why.';
  return status.disk_nearly_full ? 'The store’s disk is nearly full, so new jobs are refused.' : '';
}

/** @param {AbortSignal} signal */
export function shell(signal) {
  const element = region();
  const main = Object.assign(document.createElement('main'), { tabIndex: -1 });
  let visit = new AbortController();
  let section = '';
  let searched = '';
  let connection = 'connecting';
  let trouble = '';

  function draw() {
    const warning = connection === 'lost'
      ? 'The connection is lost. This is what was last known; the page catches up by itself.'
      : trouble;
    render(element, h('div.shell',
      h('button.button.skip', { type: 'button', onclick: () => main.focus() }, 'Skip to the page'),
      h('header.sidebar',
        h('a.brand', { href: '#/' }, brand),
        searchBox(searched),
        navigation(section),
        h('div.session',
          h('span.who.line', { title: 'Your token' }, tokenName()),
          h('span.state', { role: 'status', 'aria-label': 'Connection' }, CONNECTIONS[connection]),
          button('', toggleTheme, { icon: 'theme', look: 'plain', label: 'Switch between light and dark' }),
          button('', () => signOut(), { icon: 'leave', look: 'plain', label: 'Sign out' }))),
      h('div.sheet', h('div.banner', { role: 'status' }, warning && notice('warn', warning)), main)));
  }

  function open() {
    visit.abort();
    visit = new AbortController();
    const { route, name, query } = resolve(location.hash);
    section = route.section;
    searched = route.title === 'Search' ? query.get('q') ?? '' : '';
    document.title = [name, route.title, 'duewheel'].filter(Boolean).join(' · ');
    main.replaceChildren();
    render(main, route.page({ name, query, signal: visit.signal }));
    draw();
  }

  function onNavigation() {
    open();
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }

  async function checkServer() {
    trouble = await readStatus().then(troubleOf, (error) => asProblem(error) && trouble);
    draw();
  }

  signal.addEventListener('abort', () => visit.abort());
  addEventListener('hashchange', onNavigation, { signal });
  followEvents(signal, (state) => {
    connection = state;
    draw();
  });
  watch(signal, checkServer);
  open();
  return element;
}
