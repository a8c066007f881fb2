// No request that these pages make may be refused: that would show in the console, and fail the test.

import { turnTo } from './harness/browser.js';
import { openShop } from './harness/shop.js';
import { button, card, expect, field, fill, follow, heading, press, rows, test } from './harness/test.js';

const makeToken = async (server, rights) => (await server.post('tokens', { name: 'guest', ...rights })).token;

test('a reader sees every page, and is offered no change', async ({ page, server, hooks, open }) => {
  const pages = await openShop(server, hooks);
  await open('#/', await makeToken(server, { role: 'read' }));
  for (const address of Object.values(pages)) {
    await turnTo(page, address);
    const offers = await page.getByRole('main').locator('.button:not([title^=Dismiss])').allTextContents();
    expect(offers.filter((text) => !['Explain', 'Freeze', 'Next'].includes(text)), address).toEqual([]);
    await expect(page.getByText('This cannot be shown')).toBeHidden();
  }
  await turnTo(page, pages.tokens);
  await expect(page.getByText('Your token may not do this')).toBeVisible();
  await follow(page, 'Settings');
  await expect(card(page, 'Your token')).toContainText('RoleRead');
});

test('a writer may change a webhook, but no command and no pool', async ({ page, server, hooks, open }) => {
  await server.put('jobs/hook', { manual: true, http: hooks });
  await server.put('jobs/chain', { manual: true, steps: [{ http: hooks }, { command: 'true' }] });
  await open('#/jobs/hook', await makeToken(server, { role: 'write' }));
  await press(page, 'Run now');
  await server.awaitRun('hook', 'succeeded');
  const offers = { '#/jobs/chain': 'Run now', '#/new': 'Command', '#/pools/http': 'Pause', '#/jobs': 'Pause…' };
  for (const [address, offer] of Object.entries(offers)) {
    await turnTo(page, address);
    await expect(button(page, offer)).toBeHidden();
  }
  await server.put('alerts/slow', { command: server.gatedCommand('', '') });
  await server.runOnce('bad', { command: 'false' }, 'failed');
  await server.awaitRun('alert~slow', 'running');
  await turnTo(page, '#/pools/alerts');
  await expect(card(page, 'Workers')).toContainText('alert~slow');
  await expect(card(page, 'Workers').getByRole('link')).toHaveCount(0);
  server.release();
});

test('a writer gets no bulk action that takes in a command', async ({ page, server, open }) => {
  await server.runOnce('bad', { command: 'false' }, 'failed');
  await server.put('jobs/script', { manual: true, command: 'true' });
  await server.post('batch', Array.from({ length: 50 }, () => ({ manual: true, task: 1 })));
  await open('#/runs?state=failed', await makeToken(server, { role: 'write' }));
  await expect(rows(page)).toHaveCount(1);
  await expect(button(page, 'Retry all…')).toBeHidden();
  // The command is on the second page.
  await turnTo(page, '#/jobs');
  await press(page, 'Pause…');
  await expect(page.getByRole('dialog')).toContainText('"script": only an admin token');
  await expect(button(page, 'Pause 51 jobs')).toBeHidden();
  expect((await server.get('status')).jobs.paused).toBe(0);
});

test('a token with pools gets a dashboard of those', async ({ page, server, hooks, open }) => {
  const pages = await openShop(server, hooks);
  await open('#/', await makeToken(server, { role: 'admin', pools: ['tasks'] }));
  await expect(card(page, 'Needs attention').locator('.name')).toHaveText(['resize-photos', 'weekly-digest']);
  await expect(rows(card(page, 'Pool load'))).toHaveText([/tasks/]);
  for (const name of ['jobs', 'runs', 'queued-run', 'pools', 'import', 'alerts', 'audit', 'server', 'new']) {
    await turnTo(page, pages[name]);
    await expect(page.getByRole('main')).not.toContainText('nightly-backup');
  }
  await fill(page, { Id: 'mine' });
  await press(page, 'Create job');
  await expect(heading(page)).toHaveText('mine');
});

test('a worker’s token is turned away, and a revoked one signed out', async ({ page, server, open, allowFailure }) => {
  allowFailure('401', '403', 'net::');
  await open('#/', (await server.post('tokens', { name: 'robot', role: 'worker' })).token);
  await expect(field(page, 'Token')).toHaveAccessibleDescription(/for a worker/);
  await fill(page, { Token: await makeToken(server, { role: 'read' }) });
  await press(page, 'Sign in');
  await expect(heading(page)).toHaveText('Overview');
  await server.send('DELETE', 'tokens/guest');
  await expect(field(page, 'Token')).toHaveAccessibleDescription(/revoked/);
});
