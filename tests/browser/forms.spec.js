// What a form shows is what is sent, or it refuses.

import { turnTo } from './harness/browser.js';
import { badge, card, expect, field, fill, follow, heading, press, rows, test } from './harness/test.js';

test('a typo is refused, and a secret is sent as one', async ({ page, server, hooks, open, allowFailure }) => {
  allowFailure('422');
  await server.put('secrets/billing', { value: 'not a real one', origins: [hooks] });
  await open('#/new');
  await expect(field(page, 'Headers')).toHaveAccessibleDescription(/\{"secret":"billing"\}/);
  await fill(page, { Id: 'a', URL: hooks });
  for (const [label, typo, right] of [
    ['JSON body', '{"user":1,}', '{"user":1}'],
    ['Labels', 'team=web, env=prod', 'team=web\nenv=prod'],
    ['Headers', 'X-Key: {secret:"billing"}', 'X-Key: {"secret":"billing"}'],
  ]) {
    await fill(page, { [label]: typo });
    await press(page, 'By hand');
    await expect(field(page, label)).toHaveAttribute('aria-invalid');
    await expect(field(page, label)).toHaveValue(typo);
    await fill(page, { [label]: right });
  }
  await press(page, 'Once');
  await fill(page, { 'Or at a time': '2090-01-01 09:00' });
  await press(page, 'Cron');
  await press(page, 'Create job');
  await expect(heading(page)).toHaveText('a');
  const job = await server.get('jobs/a');
  expect(job.labels).toEqual({ team: 'web', env: 'prod' });
  expect(job.http).toEqual({ url: hooks, json: { user: 1 }, headers: { 'X-Key': { secret: 'billing' } } });
  expect(job.at).toBeUndefined();

  await turnTo(page, '#/settings/secrets');
  await press(page, 'Delete billing');
  await expect(page.getByRole('dialog')).toContainText('cannot run without it: a.');
});

test('a draft outlasts leaving the editor, and a paused job’s clone is paused', async ({ page, server, open }) => {
  await server.put('jobs/a', { at: '2090-01-15 09:30', timezone: 'Asia/Tokyo', task: 1, paused: true });
  await open('#/clone/a');
  await expect(field(page, 'Or at a time')).toHaveValue('2090-01-15 09:30');
  await fill(page, { Description: 'half done' });
  await follow(page, 'Pools');
  await expect(heading(page)).toHaveText('Pools');
  await page.goBack();
  await expect(field(page, 'Description')).toHaveValue('half done');
  await page.reload();
  await expect(field(page, 'Description')).toHaveValue('half done');
  await press(page, 'Discard it');
  await expect(field(page, 'Description')).toHaveValue('');
  await press(page, 'Create job');
  await expect(badge(page)).toHaveText('Paused');
});

test('the preview of a stored job is what saving would give', async ({ page, server, open }) => {
  const { next_run_at: due } = await server.put('jobs/paused', { every: '1h', task: 1 });
  await server.post('jobs/paused/pause');
  await server.runOnce('counted', { every: '1h', in: '1ms', times: 3, command: 'true' }, 'succeeded');
  await server.runOnce('done', { command: 'true' }, 'succeeded');
  const preview = card(page, 'Preview');
  await open('#/edit/paused');
  await expect(preview).toContainText('The job is paused');
  await expect(preview.locator('time').first()).toHaveAttribute('datetime', due);
  await fill(page, { Counted: { value: 'fixed_delay' } });
  await expect(rows(preview)).toHaveCount(1);
  await expect(preview.locator('time')).not.toHaveAttribute('datetime', due);
  await turnTo(page, '#/edit/counted');
  await expect(rows(preview)).toHaveCount(2);
  await turnTo(page, '#/edit/done');
  await expect(preview).toContainText('saving does not run it again');
});
