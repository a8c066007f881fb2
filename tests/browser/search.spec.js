import { turnTo } from './harness/browser.js';
import { card, expect, field, fill, follow, heading, rows, test } from './harness/test.js';

test('a part of an id or description finds a job, and an id finds a run', async ({ page, server, open }) => {
  await server.put('jobs/copy', { description: 'Uploads the Backup', every: '1h', task: 1 });
  const run = await server.runOnce('nightly-backup', { every: '1h', in: '1ms', command: 'false' }, 'failed');
  await open('#/jobs?state=active');
  await expect(page.getByText('2 jobs')).toBeVisible();
  await follow(page, 'copy');
  await page.getByRole('main').getByRole('link', { name: 'Jobs' }).click();
  await expect(page).toHaveURL(/#\/jobs\?state=active$/);

  for (const [text, name, found] of [['backup', 'Jobs', [/nightly-backup/, /copy/]], [run.id, 'Run', [/Failed/]]]) {
    await fill(page, { Search: text });
    await field(page, 'Search').press('Enter');
    await expect(rows(card(page, name))).toHaveText(found);
  }
  await turnTo(page, '#/runs?state=failed&job=ly-back');
  await follow(page, 'nightly-backup');
  await expect(page.getByText('1 run, newest first')).toBeVisible();
  await fill(page, { 'Job or run id': run.id });
  await card(page, 'Run').getByRole('link').click();
  await expect(heading(page)).toHaveText('Run of nightly-backup');
  await turnTo(page, '#/settings/audit');
  await fill(page, { 'Target, token or action': 'ly-back' });
  await expect(rows(page)).toHaveText([/nightly-backup/]);
});
