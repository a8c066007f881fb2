// An action is safe to press twice and to repeat, and overwrites nothing that the user has not seen.

import { turnTo } from './harness/browser.js';
import {
  answer, badge, button, card, expect, field, fill, heading, loseNextReply, press, test,
} from './harness/test.js';

test('a double click counts once, however slow it is', async ({ page, server, open }) => {
  await server.put('jobs/a', { every: '1h', task: 1 });
  await open('#/jobs/a');
  const writes = [];
  page.on('request', (request) => /\/(run|pause|resume)$/.test(request.url()) && writes.push(request.url()));
  for (const [name, effect] of [['Run now', 'Made a run of a'], ['Pause', 'Paused a']]) {
    await press(page, name);
    await expect(page.getByText(effect)).toBeVisible();
    if (name === 'Pause') await expect(badge(page)).toHaveText('Paused');
    await button(page, name === 'Pause' ? 'Resume' : name).dispatchEvent('click', { detail: 2 });
  }
  await press(page, 'Cancel…');
  await answer(page, 'Cancel job');
  expect(writes.map((url) => url.split('/').at(-1))).toEqual(['run', 'pause']);
});

test('a press that is repeated after a lost reply acts once', async ({ page, server, open, allowFailure }) => {
  allowFailure('net::', '412', '404');
  async function pressTwice(method, pattern, name) {
    await loseNextReply(page, method, pattern);
    await press(page, name);
    await expect(page.getByText('may or may not be done').last()).toBeVisible();
    await expect(page.locator('[aria-busy]')).toHaveCount(0);
    await press(page, name);
  }
  await open('#/new');
  await press(page, 'Task');
  await pressTwice('POST', /v1\/jobs$/, 'Create job');
  await expect(badge(page)).toHaveText('Active');
  const { items: [{ id }, ...others] } = await server.get('jobs');
  expect(others).toEqual([]);

  await pressTwice('POST', /\/run$/, 'Run now');
  await expect(page.getByText('Made a run of')).toBeVisible();
  expect((await server.get('runs')).items).toHaveLength(1);

  await turnTo(page, `#/edit/${id}`);
  await fill(page, { Description: 'edited' });
  await pressTwice('PUT', /v1\/jobs\//, 'Save');
  await expect(heading(page)).toHaveText(id);

  await turnTo(page, '#/pools');
  await press(page, 'New pool');
  await fill(page, { Name: 'mail' });
  await pressTwice('PUT', /v1\/pools\//, 'Create pool');
  await press(page, 'Delete…');
  await pressTwice('DELETE', /v1\/pools\//, 'Delete pool');
  await expect(heading(page)).toHaveText('Pools');
});

test('a dialog does not overwrite someone else’s change', async ({ page, server, hooks, open, allowFailure }) => {
  allowFailure('412');
  await server.put('alerts/chat', { http: hooks });
  await server.put('pools/mail', { kind: 'fixed', size: 1 });
  await open('#/');
  for (const [address, opener, path, theirs] of [
    ['#/pools/mail', 'Resize…', 'pools/mail', { kind: 'fixed', size: 3 }],
    ['#/settings/alerts', 'Edit chat', 'alerts/chat', { http: hooks, description: 'theirs' }],
  ]) {
    await turnTo(page, address);
    await press(page, opener);
    await expect(button(page, 'Save')).toBeVisible();
    await server.put(path, theirs);
    await press(page, 'Save');
    await expect(page.getByRole('alert')).toContainText('changed after you opened it');
    expect(await server.get(path)).toMatchObject(theirs);
  }
});

test('limiting a key keeps its other limits, and needs a key that is one', async ({ page, server, hooks, open }) => {
  await server.put(`pools/http/keys/${encodeURIComponent(hooks)}`, { rate: '5/s', paused: true });
  await open('#/pools/http');
  await press(page, 'Limit a key…');
  await fill(page, { Key: `${hooks}/`, 'At once': '2' });
  await press(page, 'Save');
  await expect(field(page, 'Key')).toHaveAccessibleDescription(/no job has this key/);
  await fill(page, { Key: hooks });
  await press(page, 'Save');
  await expect(field(page, 'Rate')).toHaveValue('5/s');
  await answer(page, 'Save');
  expect((await server.get('pools/http')).keys).toEqual([{ key: hooks, concurrency: 2, rate: '5/s', paused: true }]);
});

test('a crontab keeps its zone, and is applied only as it was tried', async ({ page, server, open, allowFailure }) => {
  allowFailure('412');
  const putSet = (lines) => server.put('sets/crontab?format=crontab&timezone=Asia/Tokyo', lines);
  await putSet('0 0 1 1 * echo a\n');
  await open('#/import');
  await fill(page, { Lines: '0 0 1 1 * echo a\n0 0 2 1 * echo b' });
  await expect(field(page, 'Time zone')).toHaveValue('Asia/Tokyo');
  await expect(card(page, 'Dry run')).toContainText('Unchanged: 1');
  await expect(page.locator('[aria-busy]')).toHaveCount(0);
  const { created: [theirs] } = await putSet('0 0 1 1 * echo a\n0 0 3 1 * echo theirs\n');
  await press(page, 'Apply');
  await expect(card(page, 'Dry run')).toContainText(/To be cancelled: 1.*echo theirs/);
  expect((await server.get(`jobs/${theirs}`)).state).toBe('active');
});
