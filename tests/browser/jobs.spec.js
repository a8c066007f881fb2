import {
  answer, badge, button, card, expect, expectAccessible, field, fill, follow, heading, output, press, rows, test,
} from './harness/test.js';

const hourly = (id, more) => ({ id, every: '1h', task: 1, ...more });

test('search, filters and the page are held in the address', async ({ page, server, open }) => {
  const many = Array.from({ length: 60 }, (_, index) => hourly(`mail-${String(index).padStart(2, '0')}`));
  await server.post('batch', [...many, hourly('a+b', { paused: true, labels: { team: 'r&d' } })]);
  await open('#/jobs');
  await fill(page, { 'Id starts with': 'mail', Order: { value: 'id' } });
  await expect(rows(page).first()).toContainText('mail-00');
  await follow(page, 'Next');
  await expect(rows(page)).toHaveCount(10);
  await page.reload();
  await expect(rows(page).first()).toContainText('mail-50');
  await expect(field(page, 'Id starts with')).toHaveValue('mail');
  await follow(page, 'First');
  await expect(rows(page)).toHaveCount(50);

  await fill(page, { 'Id starts with': '', State: { value: 'paused' }, Label: 'team=r&d' });
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/#\/jobs\?sort=id&state=paused&label=team%3Dr%26d$/);
  await expect(rows(page)).toHaveText([/a\+b/]);
  await fill(page, { Kind: { value: 'once' } });
  await expect(page.getByText('No job matches')).toBeVisible();
  await press(page, 'Remove the filter label: team=r&d');
  await expect(page).not.toHaveURL(/label/);
});

test('a row has the schedule in English, a countdown and the recent outcomes', async ({ page, server, open }) => {
  const { summary } = await server.put('jobs/a', { every: '30m', command: 'read word; [ "$word" = yes ]' });
  for (const input of ['yes', 'yes', 'no']) await server.post('jobs/a/run?wait=60s', { input });
  await open('#/jobs');
  await expect(rows(page)).toContainText(summary);
  await expect(page.getByRole('img', { name: '1 failed, 2 succeeded' })).toBeVisible();
  const countdown = rows(page).locator('time');
  await expect(countdown).toHaveText(/^in (2\d|30)m/);
  await expect(countdown).not.toHaveText(await countdown.textContent());
});

test('a bulk action shows its count first, and touches only what matches', async ({ page, server, open }) => {
  await server.post('batch', ['mail-1', 'mail-2', 'other'].map((id) => hourly(id)));
  const states = async () => (await server.get('jobs?sort=id')).items.map(({ state }) => state);
  await open('#/jobs?prefix=mail');
  await press(page, 'Cancel…');
  await expect(page.getByRole('dialog')).toContainText('Cancel 2 jobs?');
  await expectAccessible(page);
  await press(page, 'Back');
  expect(await states()).toEqual(['active', 'active', 'active']);

  for (const [verb, state] of [['Pause', 'paused'], ['Resume', 'active'], ['Cancel', 'cancelled']]) {
    await press(page, `${verb}…`);
    await answer(page, `${verb} 2 jobs`);
    expect(await states()).toEqual([state, state, 'active']);
  }
  await press(page, 'Erase…');
  await answer(page, 'Erase 2 jobs');
  expect(await states()).toEqual(['active']);
});

test('a job is run, paused, resumed, cancelled and erased', async ({ page, server, open, allowFailure }) => {
  await server.put('jobs/a', { description: 'Says hello', every: '1h', command: 'echo hello' });
  await open('#/jobs/a');
  await expect(page.getByText('Says hello', { exact: true })).toBeVisible();
  await press(page, 'Run now');
  await expect(output(page)).toHaveText('hello');
  await expect(rows(card(page, 'History'))).toHaveText([/SucceededExit code 0[\d.]+m?s/]);
  await press(page, 'Pause');
  await expect(badge(page)).toHaveText('Paused');
  await press(page, 'Resume');
  await expect(badge(page)).toHaveText('Active');
  await press(page, 'Cancel…');
  await answer(page, 'Cancel job');
  await expect(badge(page)).toHaveText('Cancelled');
  await expect(card(page, 'Details')).toContainText('Cancelled byadmin');
  await expect(button(page, 'Run now')).toBeHidden();

  allowFailure('404');
  await press(page, 'Erase…');
  await answer(page, 'Erase job');
  await expect(heading(page)).toHaveText('Jobs');
  await page.goBack();
  await expect(page.getByText('There is no job "a"')).toBeVisible();
});

test('a job shows its due times in both zones, and explains a time', async ({ page, server, open }) => {
  await server.put('jobs/a', { cron: '30 9 15 1 *', timezone: 'Asia/Tokyo', task: 1 });
  await open('#/jobs/a');
  await expect(card(page, 'Next due times').getByRole('columnheader')).toHaveText(['Asia/Tokyo', 'Your time']);
  await expect(rows(card(page, 'Next due times')).first()).toHaveText(/15 Jan.*09:30.*14 Jan.*19:30/);
  for (const [time, verdict] of [['2090-01-15T09:30', 'Upcoming'], ['2090-01-15T10:30', 'Not due']]) {
    await fill(page, { 'Time in Asia/Tokyo': time });
    await press(page, 'Explain');
    await expect(card(page, 'Why did it not run at…?').getByRole('status')).toContainText(verdict);
  }
});

test('a job without a zone is asked about in the viewer’s', async ({ page, server, open }) => {
  await server.put('jobs/a', { at: '2090-01-15T17:00:00Z', task: 1 });
  await open('#/jobs/a');
  await fill(page, { 'Time in America/New_York': '2090-01-15T12:00' });
  await press(page, 'Explain');
  await expect(page.getByText('Upcoming', { exact: true })).toBeVisible();
});

test('a paused job is explained by the minute, in its own zone', async ({ page, server, open }) => {
  await server.put('jobs/a', { at: '2090-01-15 09:30:20', timezone: 'Asia/Tokyo', task: 1, paused: true });
  await open('#/jobs/a');
  await fill(page, { 'Time in Asia/Tokyo': '2090-01-15T09:30' });
  await press(page, 'Explain');
  await expect(card(page, 'Why did it not run at…?')).toContainText(/2090-01-15 09:30:20.*paused.*in Asia\/Tokyo/);
  await follow(page.getByRole('navigation', { name: 'Sections' }), 'Jobs');
  await press(page, 'Resume…');
  await expect(page.getByRole('dialog')).toContainText('Overdue one-shots and waiting runs start at once');
});
