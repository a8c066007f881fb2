// Usage: DUEWHEEL_BINARY=build/release/duewheel node tests/browser/scale.js [MINUTES] [JOBS] [ROUNDS]
// With a million jobs stored and 1,000 runs/s going on: how long each page takes to load, and what
// becomes of a tab's memory over the minutes. It prints lines of JSON, and judges none. The benchmark's
// row `dashboard` runs it for no minutes.

import { chromium } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { BROWSER, settled, turnTo } from './harness/browser.js';
import { startReceiver } from './harness/receiver.js';
import { Server, eventually } from './harness/server.js';
import { openShop } from './harness/shop.js';

const [minutes = 10, jobCount = 1_000_000, rounds = 3] = process.argv.slice(2).map(Number);
const BATCH_SIZE = 50_000;
const RUNS_PER_SECOND = 1000;

const range = (length, make) => Array.from({ length }, (_, index) => make(index));
const megabytes = (bytes) => Number((bytes / 1e6).toFixed(1));

async function fillStore(server, hooks) {
  const stored = (n) =>
    ({ id: `trial:${n}`, in: `${86_400 + ((n * 7919) % 1e6)}s`, labels: { user: `${n}` }, http: hooks });
  for (let first = 0; first < jobCount; first += BATCH_SIZE) {
    await server.post('batch', range(Math.min(BATCH_SIZE, jobCount - first), (index) => stored(first + index)));
  }
  const pages = await openShop(server, hooks);
  const ticking = (n) => ({ id: `tick:${n}`, every: '1s', in: `${n + 1}ms`, overlap: 'allow', http: hooks });
  await server.post('batch', range(RUNS_PER_SECOND, ticking));
  return {
    ...pages,
    'jobs by next run': '#/jobs?sort=next_run_at',
    'jobs by prefix': '#/jobs?prefix=trial:4242',
    'jobs by label': '#/jobs?label=user=4242',
    'paused jobs': '#/jobs?state=paused',
    'search by start': '#/search?q=trial:4242',
    'search through all': '#/search?q=database',
    'busy job': '#/jobs/tick:1',
  };
}

/** Gives a function that tells the runs a second since it was last called. */
async function runRate(server) {
  const read = async () => ({ runs: (await server.get('status')).runs.succeeded, at: Date.now() });
  let last = await read();
  return async () => {
    const before = last;
    last = await read();
    return Math.round((last.runs - before.runs) / ((last.at - before.at) / 1000));
  };
}

/** The ms until every part of each page shows its data: after following a link to it, and after a reload. */
async function measureLoads(page, pages) {
  const [link, reload] = [{}, {}];
  for (const [name, address] of Object.entries(pages)) {
    link[name] = await turnTo(page, address);
    await page.reload();
    reload[name] = await settled(page);
  }
  return { link, reload };
}

async function heapOf(page) {
  const session = await page.context().newCDPSession(page);
  await session.send('HeapProfiler.collectGarbage');
  const { usedSize } = await session.send('Runtime.getHeapUsage');
  const { nodes } = await session.send('Memory.getDOMCounters');
  await session.detach();
  return { 'roaming heap MB': megabytes(usedSize), 'roaming nodes': nodes };
}

/** A tab that Playwright does not watch, since a watched tab keeps the replies that it gets. */
async function openUnwatchedTab(browser, server) {
  const session = await browser.newBrowserCDPSession();
  const renderers = async () =>
    (await session.send('SystemInfo.getProcessInfo')).processInfo.filter(({ type }) => type === 'renderer');
  const others = (await renderers()).map(({ id }) => id);
  const { targetId } = await session.send('Target.createTarget', { url: `${server.url}#token=${server.token}` });
  await eventually(async () =>
    (await session.send('Target.getTargetInfo', { targetId })).targetInfo.title.startsWith('Overview'));
  return {
    close: () => session.send('Target.closeTarget', { targetId }),
    /** Its CPU time shows that it is at work. */
    async read() {
      const [{ id, cpuTime }] = (await renderers()).filter((renderer) => !others.includes(renderer.id))
        .sort((a, b) => b.cpuTime - a.cpuTime);
      const [, kibibytes] = /RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, 'utf8'));
      return { 'staying MB': megabytes(kibibytes * 1024), 'staying CPU s': cpuTime };
    },
  };
}

/** One tab stays on the overview. The other goes round five pages each minute. */
async function measureMemory(browser, server, roaming, rate) {
  const staying = await openUnwatchedTab(browser, server);
  for (let minute = 1; minute <= minutes; minute++) {
    for (const address of ['#/', '#/runs', '#/jobs/tick:1', '#/pools/http', '#/jobs']) {
      await Promise.all([turnTo(roaming, address), sleep(12_000)]);
    }
    const figures = { ...(await staying.read()), ...(await heapOf(roaming)), 'runs/s': await rate() };
    console.log(JSON.stringify({ minute, ...figures, load: loadavg()[0] }));
  }
  await staying.close();
}

const server = await new Server().start();
const receiver = await startReceiver();
const browser = await chromium.launch(BROWSER);
try {
  const pages = await fillStore(server, receiver.url);
  const page = await browser.newPage();
  await page.goto(`${server.url}#token=${server.token}`);
  const rate = await runRate(server);
  await measureMemory(browser, server, page, rate);
  for (let round = 0; round < rounds; round++) {
    console.log(JSON.stringify({ ...(await measureLoads(page, pages)), 'runs/s': await rate() }));
  }
} finally {
  await browser.close();
  await server.dispose();
  receiver.close();
}
