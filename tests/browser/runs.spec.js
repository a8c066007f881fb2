import { answer, badge, card, expect, fill, follow, heading, output, press, rows, test } from './harness/test.js';

test('output shows while the attempt runs', async ({ page, server, open }) => {
  const run = await server.runOnce('a', { command: server.gatedCommand('first', 'second') }, 'running');
  await open(`#/runs/${run.id}`);
  await expect(output(page)).toHaveText('first');
  await expect(badge(page)).toHaveText('Running');
  server.release();
  await expect(badge(page)).toHaveText('Succeeded');
  await expect(output(page)).toHaveText('first second');
});

test('a run is cancelled, and retried', async ({ page, server, open }) => {
  await server.put('jobs/a', { manual: true, command: server.gatedCommand('attempt $DUEWHEEL_ATTEMPT', 'done') });
  await open(`#/runs/${(await server.post('jobs/a/run')).id}`);
  await expect(output(page)).toHaveText('attempt 1');
  await press(page, 'Cancel…');
  await answer(page, 'Cancel run');
  await expect(badge(page)).toHaveText('Cancelled');
  server.release();
  await press(page, 'Retry');
  await expect(badge(page)).toHaveText('Succeeded');
  await expect(output(page)).toHaveText('attempt 2 done');
});

test('a run shows its steps, and the output of each attempt', async ({ page, server, hooks, open }) => {
  const steps = [
    { name: 'make', command: 'printf "\\033[32mmade\\033[0m"' },
    { name: 'send', http: `${hooks}/500`, retry: { attempts: 2, backoff: '1ms' } },
    { command: 'true' },
  ];
  await open(`#/runs/${(await server.runOnce('a', { steps }, 'failed')).id}`);
  await expect(card(page, 'Steps').getByRole('listitem'))
    .toHaveText([/makeSucceeded/, /sendFailed/, /Step 3Not started/]);
  await expect(rows(card(page, 'Attempts'))).toHaveText([/Exit code 0/, /HTTP 500/, /HTTP 500/]);
  await expect(output(page)).toHaveText('{"status":500}');
  await press(page, 'Show the output of attempt 1');
  await expect(output(page)).toHaveText('made');
});

test('a run that waits says on what', async ({ page, server, open }) => {
  await server.post('pools/commands/pause');
  await open(`#/runs/${(await server.runOnce('a', { command: 'true' }, 'queued')).id}`);
  await expect(page.getByRole('main')).toContainText(/pool "?commands"?.* paused/);
});

test('the failed runs that match are counted, and retried together', async ({ page, server, open }) => {
  const command = `[ -e ${server.home}/released ]`;
  for (const [id, team] of [['a', 'web'], ['b', 'web'], ['c', 'ops']]) {
    await server.runOnce(id, { command, labels: { team } }, 'failed');
  }
  await server.runOnce('fine', { command: 'true', labels: { team: 'web' } }, 'succeeded');
  await open('#/runs?label=team=web');
  await fill(page, { State: { value: 'failed' } });
  await expect(rows(page)).toHaveText([/^b.*FailedExit code 1/, /^a.*Failed/]);
  server.release();
  await press(page, 'Retry all…');
  await expect(page.getByRole('dialog')).toContainText('gave way to a newer one, which took over their work');
  await answer(page, 'Retry 2 runs');
  await expect(page.getByText('No failed runs')).toBeVisible();
  await server.awaitRun('a', 'succeeded');
  await server.awaitRun('c', 'failed');
});

test('a frozen list stands still', async ({ page, server, open }) => {
  await server.runOnce('first', { task: 1 }, 'queued');
  await open('#/runs');
  await press(page, 'Freeze');
  await server.runOnce('second', { task: 1 }, 'queued');
  for (let refresh = 0; refresh < 2; refresh++) {
    const refreshed = page.waitForResponse(/v1\/status/);
    await server.post('jobs', { manual: true, task: 1 });
    await refreshed;
  }
  await expect(rows(page)).toHaveCount(1);
  await press(page, 'Unfreeze');
  await follow(page, 'second');
  await expect(heading(page)).toHaveText('Run of second');
});

test('an old run shows the steps that it had, not its job’s present ones', async ({ page, server, open }) => {
  const job = (...steps) => ({ manual: true, steps: steps.map(([name, command]) => ({ name, command })) });
  await server.put('jobs/a', job(['dump', 'true'], ['verify', 'false']));
  const { id } = await server.post('jobs/a/run?wait=60s');
  await server.put('jobs/a', job(['lock', 'true'], ['dump', 'true'], ['verify', 'true']));
  await open(`#/runs/${id}`);
  await expect(page.locator('ol.steps > li')).toHaveText([/dump.*Succeeded/, /verify.*Failed/]);
});

test('a retry says when it starts over, and a wait for one can be ended', async ({ page, server, open }) => {
  const progress = String.raw`printf '10%%\r\033[1;32m\033[2K100%%\033[0m\033[?25h\r\ndone'`;
  const job = (last) => ({ manual: true, steps: [{ command: 'true' }, last] });
  await server.put('jobs/a', job({ command: 'false' }));
  const { id } = await server.post('jobs/a/run?wait=60s');
  await server.put('jobs/a', job({ command: `${progress}; false`, retry: { attempts: 2, backoff: '1h' } }));
  await open(`#/runs/${id}`);
  await press(page, 'Retry');
  await expect(page.getByRole('dialog')).toContainText('starts again from step 1');
  await answer(page, 'Retry run');
  await expect(page.getByText('Attempt 3 started again from step 1')).toBeVisible();
  await press(page, 'Retry now');
  await expect(badge(page)).toHaveText('Failed');
  await expect.poll(() => output(page).textContent()).toBe('100%\ndone');
});

test('a run shows its items, and until when it sleeps', async ({ page, server, open }) => {
  const steps = [
    { command: 'seq 12' },
    { command: 'test "$(cat)" != 11', each: { lines: true, tolerate: 1 } },
    { in: '3d', command: 'true' },
  ];
  await open(`#/runs/${(await server.runOnce('a', { steps }, 'waiting')).id}`);
  await expect(card(page, 'Steps').getByRole('listitem'))
    .toHaveText([/Succeeded/, /Succeeded11 of 12 succeeded, 1 failed/, /Starts in [23]d/]);
  await expect(rows(card(page, 'Items'))).toHaveCount(10);
  await follow(page, 'Show failed');
  await expect(rows(card(page, 'Items'))).toHaveText([/11.*Exit code 1/]);
  await follow(page, '11');
  await expect(heading(page)).toHaveText('Item 11 of a');
});

test('a follower is made in the editor, and shows its neighbours', async ({ page, server, hooks, open }) => {
  await server.put('jobs/first', { manual: true, http: hooks });
  await open('#/new');
  await page.getByText('After jobs').click();
  await fill(page, { Id: 'second', 'Jobs to follow': 'first', URL: hooks });
  await press(page, 'Create job');
  await expect(page.getByRole('list', { name: 'It follows' })).toHaveText(/firstNo run yet · awaited/);
  await server.post('jobs/first/run');
  await follow(page, 'first');
  await expect(page.getByRole('list', { name: 'It is followed by' })).toHaveText(/secondLast run: succeeded/);
});
