import { card, expect, follow, test } from './harness/test.js';

test('the timeline shows which jobs meet, and a job charts its durations', async ({ page, server, open }) => {
  const at = new Date(Date.now() + 3 * 3_600_000);
  await server.post('batch', [
    { id: 'backup', every: '23h', at, command: 'read word; [ "$word" = yes ]' },
    { id: 'report', every: '23h', at, task: 1 },
    { id: 'poll', every: '1m', task: 1 },
    { id: 'once', at, task: 1 },
  ]);
  for (const input of ['yes', 'yes', 'no']) await server.post('jobs/backup/run?wait=60s', { input });
  await open('#/timeline');
  const main = page.getByRole('main');
  await expect(main).toContainText('3 repeating jobs');
  await expect(main).toContainText(/Busiest\d\d:\d0, with backup, report/);
  await expect(main).toContainText(/QuietestFrom \d\d:\d0, for 2[01]h/);
  await expect(page.getByRole('img', { name: 'Succeeded: 2, Failed: 1, To come: 1' })).toBeVisible();
  await expect(page.getByRole('img', { name: /Too many to draw$/ })).toBeVisible();
  await follow(page, 'backup');
  await expect(card(page, 'Durations').locator('.bar')).toHaveCount(3);
});
