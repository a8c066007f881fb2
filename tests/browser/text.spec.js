// Users' text stays text.

import { NARROW, turnTo } from './harness/browser.js';
import { expect, expectNoSidewaysScroll, fill, press, test } from './harness/test.js';

const MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script><b id=made>&amp;';
// An id cannot hold markup, but it can look like a URL with a script, and be long.
const ID = `javascript:${'alert'.repeat(30)}`;

async function expectOnlyText(page) {
  await expect(page.locator('body'), page.url()).toContainText(MARKUP);
  await expect(page.locator('#made, body script, img:not([src="icon.svg"]), a:not([href^="#/"])')).toHaveCount(0);
  await expectNoSidewaysScroll(page);
}

test.use({ viewport: NARROW });

test('markup shows as text on every page', async ({ page, server, hooks, open, allowFailure }) => {
  const words = { description: MARKUP, labels: { note: MARKUP } };
  const encoded = encodeURIComponent(MARKUP);
  await server.put('jobs/hook', { manual: true, http: `${hooks}/?q=${MARKUP.replaceAll(' ', '+')}`, ...words });
  await server.put('alerts/chat', { http: hooks, ...words });
  await server.put(`pools/tasks/keys/${encoded}`, { paused: true });
  await server.runOnce('held', { task: MARKUP, key: MARKUP }, 'queued');
  const steps = [{ name: MARKUP, command: ['echo', MARKUP] }, { task: 1 }];
  const run = await server.runOnce(ID, { steps, ...words }, 'queued');
  const { items: [{ lease }] } = await server.post('pools/tasks/lease', { worker: MARKUP, wait: '60s' });
  await open('#/pools/tasks');
  await expectOnlyText(page);
  await server.post(`leases/${lease}/fail`, { error: MARKUP, retry: false });

  for (const address of [
    '#/', '#/jobs', `#/jobs?label=note=${encoded}`, `#/jobs/${ID}`, '#/jobs/hook', '#/runs', `#/runs/${run.id}`,
    `#/runs/${(await server.get('jobs/held')).last_run.id}`, '#/settings/alerts', '#/settings/audit',
  ]) {
    await turnTo(page, address);
    await expectOnlyText(page);
  }
  await turnTo(page, `#/runs/${run.id}`);
  await press(page, 'Show the output of attempt 1');
  await expect(page.locator('.output')).toHaveText(MARKUP);

  allowFailure('404', '422');
  for (const address of [`#/jobs/${encoded}`, `#/runs/${encoded}`, `#/jobs?state=${encoded}`]) {
    await turnTo(page, address);
    await expectOnlyText(page);
  }
  await turnTo(page, '#/edit/hook');
  await expect(page.getByLabel('Description')).toHaveValue(MARKUP);
  await turnTo(page, '#/import');
  await fill(page, { Lines: '@daily true', 'Time zone': MARKUP });
  await expect(page.getByRole('region', { name: 'Dry run' })).toContainText(MARKUP.slice(0, 30));
  await expect(page.locator('#made')).toHaveCount(0);
});

test('the policy lets no text become markup, and loads nothing from elsewhere', async ({ context, server }) => {
  // A page of its own, since each refusal is logged.
  const page = await context.newPage();
  const origins = new Set();
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  const response = await page.goto(`${server.url}#token=${server.token}`);
  await expect(page.getByText('Make your first job')).toBeVisible();
  expect([...origins]).toEqual([new URL(server.url).origin]);
  const policy = response.headers()['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self';/);
  expect(policy).not.toMatch(/unsafe|\*|data:/);
  await expect(page.evaluate(() => document.createRange().createContextualFragment('<b>'))).rejects.toThrow(/Trusted/);
});
