import { answer, card, expect, expectAccessible, field, follow, press, rows, test } from './harness/test.js';

test('an alert is made, delivers, and is edited and deleted', async ({ page, server, hooks, open }) => {
  await open('#/settings');
  await press(page, 'New alert');
  await field(page, 'Skipped').uncheck();
  await expectAccessible(page);
  await answer(page, 'Save', { Name: 'chat', URL: hooks });
  await expect(rows(page)).toHaveText([/chatFailed, failing, late, silent, paused, recoveredAll jobsNone yet/]);

  await server.runOnce('a', { command: 'false' }, 'failed');
  await follow(page, 'Delivered');
  await expect(rows(page)).toHaveText([/Succeeded/]);
  await follow(page, 'alert~chat');
  await expect(card(page, 'Attempts')).toContainText('HTTP 200');

  await follow(page, 'Settings');
  await server.put('alerts/chat', { http: hooks, retry: { attempts: 3 } });
  await press(page, 'Edit chat');
  await press(page, 'Command');
  await page.getByText('Which jobs').click();
  await page.getByText('How soon, and how often').click();
  await field(page, 'In a storm').selectOption('false');
  await answer(page, 'Save', { 'Command line': 'cat', 'Only jobs with the labels': 'team=web' });
  expect(await server.get('alerts/chat'))
    .toMatchObject({ command: 'cat', labels: { team: 'web' }, fold: false, retry: { attempts: 3 } });
  await press(page, 'Delete chat');
  await answer(page, 'Delete alert');
  await expect(page.getByText('No alerts yet')).toBeVisible();
});

test('an alert’s test shows the answer, and its failure needs attention', async ({ page, server, hooks, open }) => {
  await server.put('alerts/chat', { http: `${hooks}/404` });
  await server.put('jobs/a', { manual: true, task: 1 });
  await open('#/settings');
  await press(page, 'Test chat');
  await expect(page.getByRole('dialog')).toContainText(/not delivered.*404.*\{"status":404\}/);
  await answer(page, 'Close');
  await follow(page, 'Overview');
  await expect(card(page, 'Needs attention').getByRole('link')).toHaveCount(1);
  await card(page, 'Needs attention').getByRole('link', { name: /Alert chat Not delivered/ }).click();
  await press(page, 'Edit chat');
  await answer(page, 'Save', { URL: hooks, Format: { value: 'ntfy' } });
  await press(page, 'Test chat');
  await expect(page.getByRole('dialog')).toContainText('was delivered');
});

test('a calendar is made, shows in its jobs’ due times, and is deleted', async ({ page, server, open }) => {
  await server.put('jobs/a', { cron: '0 12 * * *', at: '2099-12-23T00:00Z', task: 1, labels: { team: 'web' } });
  await open('#/settings/calendars');
  await press(page, 'New calendar');
  await answer(page, 'Save', {
    Name: 'holidays', 'Times to skip': '2099-12-24/2099-12-26', 'For jobs with the labels': 'team=web',
  });
  await expect(rows(page)).toHaveText([/holidays2099-12-24\/2099-12-26.*team=web/]);
  await page.goto(`${server.url}#/jobs/a`);
  await expect(card(page, 'Details')).toContainText('holidays');
  await expect(card(page, 'Next due times').getByRole('row').nth(2)).toContainText('27');
  await page.goBack();
  await press(page, 'Delete holidays');
  await answer(page, 'Delete calendar');
  await expect(page.getByText('No calendars yet')).toBeVisible();
});

test('a token is shown once and revoked, and the audit log says so', async ({ page, server, open }) => {
  await open('#/settings/tokens');
  await press(page, 'New token');
  await page.getByLabel(/^Write:/).check();
  const values = { Name: 'ci', 'Only these pools': 'http', Expires: '90d' };
  await answer(page, 'Create token', { ...values, 'Only this prefix': 'ci:' });
  const token = await page.getByRole('group', { name: 'The token' }).textContent();
  const status = () => fetch(`${server.url}v1/status`, { headers: { 'X-Api-Key': token } });
  expect((await (await status()).json()).token).toMatchObject({ name: 'ci', role: 'write', pools: ['http'] });
  await answer(page, 'Close');
  await expect(rows(page)).toHaveText([/ciMade by admin(Read, write|Write, read)httpci:/]);
  await expect(page.locator('body')).not.toContainText(token);

  await press(page, 'Revoke ci');
  await answer(page, 'Revoke token');
  expect((await status()).status).toBe(401);
  await follow(page, 'Audit log');
  await expect(rows(page)).toHaveText([/token\.revokeci/, /token\.createci/]);
});

test('a secret is stored, replaced and deleted, and never shown', async ({ page, server, open }) => {
  const length = async () => {
    const command = { run: 'echo ${#KEY}', env: { KEY: { secret: 'key' } } };
    const job = await server.post('jobs?wait=60s', { command });
    return server.text('GET', `runs/${job.last_run.id}/output`);
  };
  await open('#/settings/secrets');
  await press(page, 'New secret');
  await answer(page, 'Save', { Name: 'key', Value: 'ten digits', Origins: 'https://a.example\nhttps://b.example' });
  expect(await length()).toBe('10\n');
  await press(page, 'Edit key');
  await expect(field(page, 'Value')).toHaveValue('');
  await answer(page, 'Save', { Value: 'twelve signs' });
  expect(await length()).toBe('12\n');
  await expect(rows(page)).toContainText('https://a.example, https://b.example');
  await press(page, 'Edit key');
  await answer(page, 'Save', { Origins: '', 'Granted to pools': 'http\ntasks' });
  await expect(rows(page)).toContainText('Nonehttp, tasks');
  expect(await length()).toBe('12\n');
  await press(page, 'Delete key');
  await answer(page, 'Delete secret');
  await expect(page.getByText('No secrets yet')).toBeVisible();
});

test('the server’s page lists its nodes', async ({ page, server, open }) => {
  await server.runOnce('a', { command: server.gatedCommand('', '') }, 'running');
  const { node, version } = await server.get('status');
  await open('#/settings/server');
  await expect(rows(card(page, 'Nodes'))).toContainText(`${node}Answers this pageUp${version}Allowed1`);
  await expect(card(page, 'Server')).toContainText(version);
});
