import {
  answer, badge, card, expect, expectAccessible, field, fill, follow, heading, press, rows, test,
} from './harness/test.js';

test('a pool is created, resized, paused, shut down and deleted', async ({ page, server, open, allowFailure }) => {
  allowFailure('422', '404', '412');
  await open('#/pools');
  await press(page, 'New pool');
  await fill(page, { Name: 'single' });
  await press(page, 'Create pool');
  await expect(field(page, 'Name')).toHaveAccessibleDescription('that name is taken');
  await fill(page, { Name: 'mail', Workers: '0' });
  await press(page, 'Create pool');
  await expect(field(page, 'Workers')).toHaveAttribute('aria-invalid');
  await expectAccessible(page);
  await answer(page, 'Create pool', { Workers: '2', Rate: '30/m' });
  await expect(rows(card(page, 'Workers'))).toHaveText([/mail-1Idle/, /mail-2Idle/]);

  await press(page, 'Resize…');
  await answer(page, 'Save', { Workers: '3' });
  await expect(rows(card(page, 'Workers'))).toHaveCount(3);
  await press(page, 'Pause');
  await expect(badge(page)).toHaveText('Paused');
  await press(page, 'Resize…');
  await answer(page, 'Save', { Kind: { value: 'cached' }, 'At least': '1', 'At most': '9' });
  expect(await server.get('pools/mail'))
    .toMatchObject({ kind: 'cached', core: 1, max: 9, rate: '30/m', state: 'paused' });
  await press(page, 'Resume');
  await expect(badge(page)).toHaveText('Open');
  await press(page, 'Shut down…');
  await answer(page, 'Shut down', { 'Present work': { value: 'now' } });
  await expect(badge(page)).toHaveText('Closed');
  await press(page, 'Delete…');
  await answer(page, 'Delete pool');
  await expect(heading(page)).toHaveText('Pools');
  expect((await server.get('pools')).items.map(({ name }) => name)).not.toContain('mail');
});

test('a pool shows its workers, its queue and its advice', async ({ page, server, open }) => {
  const command = server.gatedCommand('', '');
  await server.runOnce('measured', { pool: 'single', command: 'true' }, 'succeeded');
  await server.runOnce('ahead', { pool: 'single', command }, 'running');
  await server.runOnce('behind', { pool: 'single', command }, 'queued');
  await open('#/pools');
  await follow(page, 'single');
  await expect(rows(card(page, 'Workers'))).toHaveText([/single-1Runningahead/]);
  await expect(rows(card(page, 'Queue'))).toHaveText([/behind/]);
  await expect(card(page, 'Advice')).toContainText(/Arrivals need\d+ worker.*Measured on1 attempt/);
  server.release();
  await expect(card(page, 'Queue')).toContainText('Nothing is waiting');
});

test('a key is held, and let go', async ({ page, server, hooks, open }) => {
  await open('#/pools/http');
  await press(page, 'Limit a key…');
  await field(page, 'Paused').check();
  await answer(page, 'Save', { Key: hooks });
  await server.runOnce('a', { http: hooks }, 'queued');
  await expect(rows(card(page, 'Keys'))).toHaveText([`${hooks}The key is pausedPaused1`]);
  await press(page, `Remove the limits of ${hooks}`);
  await server.awaitRun('a', 'succeeded');
});

test('a path that a Retry-After holds is shown, and its hold is lifted', async ({ page, server, hooks, open }) => {
  await server.runOnce('a', { http: `${hooks}/429` }, 'retrying');
  await open('#/pools/http');
  await expect(rows(card(page, 'Keys'))).toContainText([`${hooks}/429Its receiver asked to wait`]);
  await press(page, `Lift the hold of ${hooks}/429`);
  await expect.poll(async () => (await server.get('jobs/a/runs/last')).attempts.length).toBe(2);
});

test('resizing keeps a range of workers in a kind that usually has one size', async ({ page, server, open }) => {
  await server.put('pools/mail', { kind: 'scheduled', core: 1, max: 3, keep_alive: '5s' });
  await open('#/pools/mail');
  await press(page, 'Resize…');
  await answer(page, 'Save', { 'At most': '4' });
  expect(await server.get('pools/mail')).toMatchObject({ core: 1, max: 4, keep_alive: '5s' });
});

test('a remote pool gives the line that starts an agent, and then shows it', async ({ page, server, open }) => {
  await server.put('pools/web', { kind: 'remote' });
  await open('#/pools/web');
  await expect(card(page, 'Agents')).toContainText('None has come yet');
  await press(page, 'Add an agent');
  const line = await page.getByRole('group', { name: 'The line that starts an agent' }).textContent();
  await page.keyboard.press('Escape');
  const agent = server.runInShell(`${line} --name host-1`);
  await expect(rows(card(page, 'Agents'))).toHaveText([/host-1Idle.*0 of 64/]);
  await expectAccessible(page);
  agent.kill();
  await expect(rows(card(page, 'Agents'))).toHaveText([/host-1Stopped/]);
});

test('a pool shows which key fills its queue', async ({ page, server, open }) => {
  await server.post('batch', ['big', 'big', 'small'].map((key, n) => ({ id: `job${n}`, task: 1, key })));
  await server.awaitRun('job2', 'queued');
  await server.post('jobs/job2/pause');
  await open('#/pools/tasks');
  await expect(rows(card(page, 'Queue by key'))).toHaveText(['big2', 'small1']);
  await expect(rows(card(page, 'Queue')).last()).toHaveText('job2Its job is paused');
});
