import { eventually } from './harness/server.js';
import { expect, expectAccessible, field, fill, heading, press, rows, test } from './harness/test.js';

test('a typed token is sent as X-Api-Key, and a wrong one is explained', async ({ page, server, allowFailure }) => {
  allowFailure('401');
  await page.goto(`${server.url}#/pools`);
  for (const [token, why] of [['wrong', /does not accept/], ['“quoted”', /not a token/]]) {
    await fill(page, { Token: token });
    await press(page, 'Sign in');
    await expect(field(page, 'Token')).toHaveAccessibleDescription(why);
  }
  await expectAccessible(page);

  const asked = page.waitForRequest(/v1\/pools/);
  await fill(page, { Token: ` ${server.token} ` });
  await page.keyboard.press('Enter');
  await expect(heading(page)).toHaveText('Pools');
  expect((await asked).headers()['x-api-key']).toBe(server.token);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test('a link signs in, and its token leaves the address and the history', async ({ page, server }) => {
  await page.goto(`${server.url}#token=${server.token}`);
  await expect(heading(page)).toHaveText('Overview');
  expect(page.url()).toBe(`${server.url}#/`);
  expect(await page.evaluate(() => window.navigation.entries().map(({ url }) => url))).toEqual([page.url()]);
  await page.reload();
  await expect(heading(page)).toHaveText('Overview');
});

test('a token that is to stay signs in other tabs, until it is signed out', async ({ page, context, server }) => {
  await page.goto(server.url);
  await fill(page, { Token: server.token });
  await field(page, 'Stay signed in on this device').check();
  await press(page, 'Sign in');
  const other = await context.newPage();
  await other.goto(server.url);
  await press(other, 'Sign out');
  await expect(field(other, 'Token')).toBeFocused();
  expect(await other.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(server.token);
});

test('a lost connection shows, and the page catches up by itself', async ({ page, server, open, allowFailure }) => {
  await server.put('jobs/before', { manual: true, task: 1 });
  await open('#/jobs');
  const connection = page.getByRole('status', { name: 'Connection' });
  await expect(connection).toHaveText('Live');
  await page.evaluate(() => (window.wasNotReloaded = true));

  allowFailure('net::');
  await server.crash();
  await expect(connection).toHaveText('Offline');
  await expect(page.getByText('The connection is lost')).toBeVisible();
  await expect(rows(page)).toHaveText([/before/]);

  await server.start();
  await server.put('jobs/after', { manual: true, task: 1 });
  await expect(connection).toHaveText('Live');
  await expect(rows(page)).toHaveText([/after/, /before/]);
  await expect(page.getByText('The connection is lost')).toBeHidden();
  expect(await page.evaluate(() => window.wasNotReloaded)).toBe(true);
});

test('an event refreshes the page, with no timer of its own to help', async ({ page, server, open }) => {
  // The page also reads again every 15 s, which would hide a stream that does nothing.
  await page.addInitScript(() => {
    const real = window.setTimeout;
    window.setTimeout = (act, delayMs) => (delayMs === 15_000 ? 0 : real(act, delayMs));
  });
  await open('#/jobs');
  for (const id of ['first', 'second', 'third']) {
    await server.put(`jobs/${id}`, { manual: true, task: 1 });
    await expect(rows(page).first()).toContainText(id);
  }
});

test('a session starts and ends in all tabs together', async ({ page, context, server, allowFailure }) => {
  allowFailure('401', 'net::');
  const { token } = await server.post('tokens', { name: 'ada', role: 'read' });
  await page.goto(`${server.url}#token=${server.token}`);
  await expect(heading(page)).toHaveText('Overview');
  const other = await context.newPage();
  await other.goto(`${server.url}#/pools`);
  await expect(heading(other)).toHaveText('Pools');

  await press(other, 'Sign out');
  await fill(page, { Token: token });
  await press(page, 'Sign in');
  await expect(other.getByText('Signed in as ada')).toBeVisible();
  await expect(heading(other)).toHaveText('Pools');
  await server.send('DELETE', 'tokens/ada');
  for (const tab of [page, other]) await expect(field(tab, 'Token')).toHaveAccessibleDescription(/revoked/);
});

test('an expired token leads to the sign-in page', async ({ page, server, allowFailure }) => {
  allowFailure('401');
  const { token } = await server.post('tokens', { name: 'brief', role: 'read', expires: '1s' });
  await eventually(async () => !(await fetch(`${server.url}v1/status`, { headers: { 'X-Api-Key': token } })).ok);
  await page.goto(`${server.url}#token=${token}`);
  await expect(field(page, 'Token')).toHaveAccessibleDescription(/has expired/);
});
