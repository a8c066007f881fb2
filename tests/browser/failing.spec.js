// A page never shows stale or partial data as if it were the answer.

import { turnTo } from './harness/browser.js';
import { expect, fill, rows, test } from './harness/test.js';

test('a request that fails leaves no old rows as the answer', async ({ page, server, open, allowFailure }) => {
  allowFailure('502');
  await server.put('jobs/a', { manual: true, task: 1 });
  await open('#/jobs');
  const lists = /v1\/(jobs|search)\?/;
  await page.route(lists, (route) => route.fulfill({ status: 502 }));
  await server.put('jobs/b', { manual: true, task: 1 });
  await expect(page.getByText('could not be refreshed')).toBeVisible();
  await expect(rows(page)).toHaveCount(1);
  await fill(page, { State: { value: 'paused' } });
  await expect(page.getByText('This cannot be shown')).toBeVisible();
  await expect(rows(page)).toHaveCount(0);
  await turnTo(page, '#/search?q=a');
  await expect(page.getByRole('alert')).toContainText('The search did not finish');
});
