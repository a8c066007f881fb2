import { execSync } from 'node:child_process';
import {
  button, card, expect, expectAccessible, field, fill, follow, heading, press, rows, test,
} from './harness/test.js';

// What a trip through JSON.parse would change.
const PAYLOAD = '{"z":12345678901234567890,"10":1.10,"2":null,"note":"it\'s $HOME"}';

test('the preview follows the form, and warns of a clock change', async ({ page, server, open, allowFailure }) => {
  allowFailure('422');
  await open('#/new');
  const preview = card(page, 'Preview');
  await fill(page, { Expression: '61 * * * *' });
  await expect(preview).toContainText('61');
  await fill(page, { Id: 'a', Expression: '30 2 * * *', 'Time zone': 'Europe/Berlin', URL: 'http://127.0.0.1:1/' });
  const { summary, warnings } = await server.post('preview', { cron: '30 2 * * *', timezone: 'Europe/Berlin' });
  await expect(preview).toContainText(summary);
  await expect(preview).toContainText(warnings[0]);
  await expect(rows(preview)).toHaveCount(5);

  await press(page, 'Interval');
  await fill(page, { Every: '90m', Labels: 'team = web\n\n' });
  await expect(preview).not.toContainText(warnings[0]);
  await press(page, 'Create job');
  await expect(heading(page)).toHaveText('a');
  const job = await server.get('jobs/a');
  expect(job).toMatchObject({ every: '90m', labels: { team: 'web' }, http: 'http://127.0.0.1:1/' });
  expect(job.cron).toBeUndefined();
});

test('the server’s errors stand beside their fields', async ({ page, server, open, allowFailure }) => {
  allowFailure('422', '409');
  await server.put('jobs/taken', { manual: true, task: 1 });
  await open('#/new');
  const folded = page.getByText('Pool, timeout and retries');
  await folded.click();
  await fill(page, { Id: 'taken', URL: 'ftp://a', Timeout: '5' });
  await folded.click();
  await press(page, 'Create job');
  await expect(field(page, 'URL')).toBeFocused();
  await expect(field(page, 'URL')).toHaveAccessibleDescription(/http/);
  await expect(field(page, 'Timeout')).toBeVisible();
  await expect(field(page, 'Timeout')).toHaveAccessibleDescription(/without a unit/);
  await expectAccessible(page);

  await fill(page, { URL: 'http://127.0.0.1:1/', Timeout: '5s', 'JSON body': '{' });
  await press(page, 'Create job');
  await expect(field(page, 'JSON body')).toHaveAccessibleDescription(/JSON/);
  await fill(page, { 'JSON body': '' });
  await press(page, 'Create job');
  await expect(field(page, 'Id')).toHaveAccessibleDescription('another job has this id');
});

test('the form takes the statuses that succeed', async ({ page, server, open }) => {
  await server.put('jobs/a', { every: '1h', http: { url: 'http://127.0.0.1:1/', ok: [200] } });
  await open('#/jobs/a');
  await follow(page, 'Edit');
  await fill(page, { 'Statuses that succeed': '2xx, 409' });
  await press(page, 'Save');
  await expect(heading(page)).toHaveText('a');
  expect(await server.get('jobs/a')).toMatchObject({ http: { ok: ['2xx', 409] } });
});

test('editing in the form and as JSON loses nothing', async ({ page, server, open }) => {
  await server.put('secrets/key', { value: 'not a real one', origins: ['http://127.0.0.1:1'] });
  const rest = `"http":{"url":"http://127.0.0.1:1/","headers":{"X-Key":{"secret":"key"}},"json":${PAYLOAD},` +
    '"verify":false},"retry":{"factor":1.5,"statuses":[404]}';
  const { next_run_at: due } = await server.put('jobs/a', `{"every":"1h",${rest}}`);
  await open('#/jobs/a');
  await follow(page, 'Edit');
  await expect(field(page, 'Headers')).toHaveValue('X-Key: {"secret":"key"}');
  await fill(page, { Description: 'From the form' });
  await press(page, 'JSON');
  const text = await field(page, 'The job as JSON').inputValue();
  await fill(page, { 'The job as JSON': text.slice(0, -1) });
  await press(page, 'Form');
  await expect(field(page, 'The job as JSON')).toHaveAttribute('aria-invalid');
  await fill(page, { 'The job as JSON': text.replace('From the form', 'From both') });
  await press(page, 'Form');
  await expect(field(page, 'Description')).toHaveValue('From both');
  await press(page, 'Save');
  await expect(heading(page)).toHaveText('a');
  expect(await server.text('GET', 'jobs/a')).toContain(rest);
  expect(await server.get('jobs/a')).toMatchObject({ description: 'From both', next_run_at: due });
});

test('an edit does not overwrite someone else’s', async ({ page, server, open, allowFailure }) => {
  allowFailure('412');
  await server.put('jobs/a', { manual: true, task: 1 });
  await open('#/edit/a');
  await server.put('jobs/a', { manual: true, task: 2 });
  await press(page, 'Save');
  await expect(page.getByRole('alert')).toContainText('changed after you opened it');
  expect((await server.get('jobs/a')).task).toBe(2);
});

test('a clone is a new job, and so is its curl command', async ({ page, server, open }) => {
  await server.put('jobs/a', `{"manual":true,"task":${PAYLOAD}}`);
  await open('#/jobs/a');
  await follow(page, 'Clone');
  await fill(page, { Id: 'by-curl' });
  await press(page, 'Copy as curl');
  await expect(page.getByText('Copied')).toBeVisible();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  expect(command).not.toContain(server.token);
  execSync(command, { env: { PATH: process.env.PATH, DUEWHEEL_TOKEN: server.token }, stdio: 'pipe' });
  await fill(page, { Id: 'by-form' });
  await press(page, 'Create job');
  await expect(heading(page)).toHaveText('by-form');
  for (const id of ['a', 'by-curl', 'by-form']) expect(await server.text('GET', `jobs/${id}`)).toContain(PAYLOAD);
});

test('a pasted crontab shows its dry run before it is applied', async ({ page, server, open, allowFailure }) => {
  allowFailure('422');
  const { created: [old] } = await server.put('sets/crontab?format=crontab', '0 0 1 1 * echo old\n');
  await open('#/new');
  await follow(page, 'Import a crontab');
  const dryRun = card(page, 'Dry run');
  await fill(page, { Lines: '# yearly\n61 0 1 1 * echo a' });
  await expect(dryRun).toContainText('Line 2');
  await expect(button(page, 'Apply')).toBeHidden();

  await fill(page, { Lines: 'MAILTO=ops@example.com\n0 0 1 1 * echo a\n0 0 2 1 * echo b' });
  await expect(dryRun).toContainText('To be created: 2');
  await expect(dryRun).toContainText(/Line 3: At 00:00 on .*January, UTCas \S+: echo b/);
  await expect(dryRun).toContainText(new RegExp(`To be cancelled: 1At 00:00.*echo old${old}`));
  await expect(dryRun).toContainText('MAILTO');
  expect((await server.get('jobs')).items).toMatchObject([{ id: old, state: 'active' }]);
  await press(page, 'Apply');
  await expect(page).toHaveURL(/#\/jobs\?set=crontab/);
  await expect(rows(page)).toHaveCount(2);
});

test('a dry run lists every line of a long crontab', async ({ page, open }) => {
  await open('#/import');
  await fill(page, { Lines: Array.from({ length: 30 }, (_, minute) => `${minute} 0 1 1 * echo ${minute}`).join('\n') });
  await expect(card(page, 'Dry run').getByRole('listitem')).toHaveCount(30);
});
