import { execSync } from 'node:child_process';
import { eventually } from './harness/server.js';
import { openShop } from './harness/shop.js';
import { card, expect, follow, heading, press, rows, test } from './harness/test.js';

test('an empty server shows a command that makes a first job', async ({ page, server, open }) => {
  await open('#/');
  await expect(page.getByRole('link', { name: 'Create a job' })).toBeVisible();
  const command = await page.getByRole('group', { name: 'A first job, with curl' }).textContent();
  execSync(command, { env: { PATH: process.env.PATH, DUEWHEEL_TOKEN: server.token }, stdio: 'pipe' });
  await expect(page.getByText('Nothing needs attention')).toBeVisible();
  await expect(card(page, 'Due next')).toContainText('hello');
  expect((await server.post('jobs/hello/run?wait=60s')).state).toBe('succeeded');
});

test('each thing that needs attention is named, a click from its page', async ({ page, server, hooks, open }) => {
  await openShop(server, hooks);
  await server.post('pools/single/pause');
  await open('#/');
  for (const [concern, title] of [
    [/Failed nightly-backup Exit code 1/, 'Run of nightly-backup'],
    [/Late resize-photos Queued in the pool tasks for \d+m/, 'Run of resize-photos'],
    [/Retrying crm-sync HTTP 503, after 1 attempt/, 'Run of crm-sync'],
    [/Held partner.example Its receiver asked to wait/, 'http'],
    [/Paused single/, 'single'],
    [/Paused weekly-digest/, 'weekly-digest'],
  ]) {
    await card(page, 'Needs attention').getByRole('link', { name: concern }).click();
    await expect(heading(page)).toHaveText(title);
    await page.goBack();
  }
  await expect(rows(card(page, 'Pool load')).first()).toHaveText(/reports2 of 21/);
});

test('a job that fails all the time does not hide another’s failure', async ({ page, server, hooks, open }) => {
  await server.runOnce('rare', { http: `${hooks}/400` }, 'failed');
  await server.put('jobs/noisy', { every: '10ms', times: 60, missed: 'all', overlap: 'allow', http: `${hooks}/400` });
  await eventually(async () => (await server.get('status')).runs.failed > 60);
  await open('#/');
  await expect(card(page, 'Needs attention').locator('.name')).toHaveText(['noisy', 'rare']);
});

test('the charts show runs and lateness, and the timeline what is due', async ({ page, server, open }) => {
  const at = new Date(Date.now() - 3.5 * 3_600_000);
  await server.runOnce('good', { at, command: 'true' }, 'succeeded');
  await server.runOnce('bad', { at, command: 'false' }, 'failed');
  await server.post('batch', [{ id: 'later', in: '3d', task: 1 }, { id: 'sooner', in: '150m', task: 1 }]);
  await open('#/');
  const activity = card(page, 'Activity');
  await expect(activity).toContainText('Failed1Succeeded1Skipped0');
  await expect(activity).toContainText('Medianup to 3h 30m');
  await expect(activity.locator('.bar')).toHaveCount(2);
  await expect(card(page, 'Due next').getByRole('listitem')).toHaveText([/sooner.*in 2h/, /later.*in [23]d/]);

  const asked = page.waitForResponse(/activity\?span=24h/);
  await press(activity, '24h');
  await asked;
  await expect(page).toHaveURL(/span=24h/);
  await activity.getByRole('img', { name: /^Runs/ }).focus();
  for (let step = 0; step < 4; step++) await page.keyboard.press('ArrowLeft');
  await expect(activity).toContainText(/At \d\d:\d\d:00Failed0Succeeded0/);
  await follow(card(page, 'Due next'), 'sooner');
  await expect(heading(page)).toHaveText('sooner');
});

test('a failure leaves the list when it is mended or dismissed', async ({ page, server, open }) => {
  const command = 'read word; [ "$word" = yes ]';
  await server.post('batch', ['a', 'b'].map((id) => ({ id, manual: true, command })));
  const run = (id, input) => server.post(`jobs/${id}/run?wait=60s`, { input });
  await run('a', 'no');
  await server.runOnce('held', { at: new Date(Date.now() - 3_600_000), task: 1 }, 'queued');
  await server.post('jobs/held/pause');
  await open('#/');
  const concerns = card(page, 'Needs attention').getByRole('listitem');
  await expect(concerns).toHaveText([/^Faileda/, /^Pausedheld/]);
  await run('a', 'yes');
  await run('b', 'no');
  await expect(concerns).toHaveText([/^Failedb/, /^Pausedheld/]);
  await press(page, 'Dismiss the failure of b');
  await expect(concerns).toHaveText([/^Pausedheld/]);
  await expect(card(page, 'Activity')).toContainText('may leave out failures');
  await follow(page, 'Failed runs 2');
  await expect(rows(page)).toHaveCount(2);
});

test('a failure shows that comes just as another is erased', async ({ page, server, open }) => {
  await server.runOnce('a', { command: 'false' }, 'failed');
  await open('#/');
  const names = card(page, 'Needs attention').locator('.name');
  await expect(names).toHaveText(['a']);
  // The page never sees the number of failed runs change.
  const status = await server.get('status');
  await page.route(/v1\/status/, (route) => route.fulfill({ json: status }));
  await server.send('DELETE', 'jobs/a?purge=true');
  await server.runOnce('b', { command: 'false' }, 'failed');
  await expect(names).toHaveText(['b']);
});
