// Which page an address stands for.

import { h } from './lib/dom.js';
import { crontabPage } from './pages/editor/crontab.js';
import { clonePage, editPage, newJobPage } from './pages/editor/page.js';
import { jobPage } from './pages/job/page.js';
import { jobsPage } from './pages/jobs.js';
import { overviewPage } from './pages/overview/page.js';
import { poolPage } from './pages/pool/page.js';
import { poolsPage } from './pages/pools.js';
import { runPage } from './pages/run.js';
import { runsPage } from './pages/runs.js';
import { searchPage } from './pages/search.js';
import { settingsPage } from './pages/settings/page.js';
import { timelinePage } from './pages/timeline/page.js';
import { empty, pageHeader } from './ui/blocks.js';

/** @typedef {{ section: string, title: string, page: (visit: Visit) => View }} Route */

/** By the part after "#/", where "*" stands for a name. @type {Record<string, Route>} */
const ROUTES = {
  '': { section: 'overview', title: 'Overview', page: overviewPage },
  jobs: { section: 'jobs', title: 'Jobs', page: jobsPage },
  'jobs/*': { section: 'jobs', title: 'Job', page: jobPage },
  new: { section: 'jobs', title: 'New job', page: newJobPage },
  'edit/*': { section: 'jobs', title: 'Edit', page: editPage },
  'clone/*': { section: 'jobs', title: 'Clone', page: clonePage },
  import: { section: 'jobs', title: 'Import a crontab', page: crontabPage },
  search: { section: '', title: 'Search', page: searchPage },
  timeline: { section: 'timeline', title: 'Timeline', page: timelinePage },
  runs: { section: 'runs', title: 'Runs', page: runsPage },
  'runs/*': { section: 'runs', title: 'Run', page: runPage },
  pools: { section: 'pools', title: 'Pools', page: poolsPage },
  'pools/*': { section: 'pools', title: 'Pool', page: poolPage },
  settings: { section: 'settings', title: 'Settings', page: settingsPage },
  'settings/*': { section: 'settings', title: 'Settings', page: settingsPage },
};

/** @type {Route} */
const NOWHERE = {
  section: '',
  title: 'Not found',
  page: () => [pageHeader({ title: 'Not found' }), h('div.card', empty('search', 'There is no page at this address'))],
};

/** @param {string} hash @returns {{ route: Route, name: string, query: URLSearchParams }} */
export function resolve(hash) {
  const [, place, name = '', search] = /^#?\/?([a-z]*)(?:\/([^?]*))?(?:\?(.*))?$/.exec(hash) ?? [];
  const key = name ? `${place}/*` : place;
  const query = new URLSearchParams(search);
  try {
    return { route: Object.hasOwn(ROUTES, key) ? ROUTES[key] : NOWHERE, name: decodeURIComponent(name), query };
  } catch {
    return { route: NOWHERE, name: '', query };
  }
}
