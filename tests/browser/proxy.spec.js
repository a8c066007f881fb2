import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { eventually } from './harness/server.js';
import { card, expect, fill, follow, heading, output, press, test as base } from './harness/test.js';

const MANUAL = readFileSync(new URL('../../docs/operations.md', import.meta.url), 'utf8');
const [, LOCATION] = /```nginx\n([^`]*)```/.exec(MANUAL);

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

const test = base.extend({
  httpCredentials: { username: 'ada', password: 'open sesame' },

  /** A real nginx with the manual's settings. It gives the dashboard's address there. */
  async front({ server, page }, use) {
    const { home, address } = server;
    const listen = `127.0.0.1:${await freePort()}`;
    const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${home};`);
    const auth = `auth_basic duewheel; auth_basic_user_file ${home}/htpasswd;`;
    const location = LOCATION.replace('127.0.0.1:8421', address);
    writeFileSync(`${home}/htpasswd`, 'ada:{PLAIN}open sesame\n');
    writeFileSync(`${home}/nginx.conf`, `daemon off; master_process off; pid ${home}/nginx.pid; events {}
      http { access_log off; ${folders.join(' ')} server { listen ${listen}; ${auth} ${location} } }`);
    const nginx = spawn('/usr/sbin/nginx', ['-c', `${home}/nginx.conf`, '-e', 'stderr'], { stdio: 'inherit' });
    const exit = once(nginx, 'exit');
    const url = `http://${listen}/scheduler/`;
    await eventually(() => fetch(url).then(({ status }) => status === 401, () => false));
    await use(url);
    await page.close();
    nginx.kill();
    await exit;
  },
});

test('behind nginx, under a sub-path and basic auth', async ({ page, server, front }) => {
  const run = await server.runOnce('a:b@c', { command: server.gatedCommand('first', 'second') }, 'running');
  const strays = [];
  page.on('request', (request) => request.url().startsWith(front) || strays.push(request.url()));

  await page.goto(`${front}#/runs/${run.id}`);
  await fill(page, { Token: server.token });
  await press(page, 'Sign in');
  await expect(output(page)).toHaveText('first');
  await expect(page.getByRole('status', { name: 'Connection' })).toHaveText('Live');
  await page.reload();
  await expect(output(page)).toHaveText('first');
  server.release();
  await expect(output(page)).toHaveText('first second');

  await page.goto(`${front.slice(0, -1)}#/jobs/a%3Ab%40c`);
  await expect(heading(page)).toHaveText('a:b@c');
  await follow(page, 'Edit');
  await press(page, 'Copy as curl');
  await expect(page.getByText('Copied')).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain(`${front}v1/jobs/`);
  await press(page, 'Save');
  await expect(heading(page)).toHaveText('a:b@c');

  await server.put(`pools/http/keys/${encodeURIComponent('https://app.example')}`, { concurrency: 1 });
  await page.goto(`${front}#/pools/http`);
  await press(page, 'Remove the limits of https://app.example');
  await expect(card(page, 'Keys')).toContainText('None is held');
  expect(strays).toEqual([front.slice(0, -1)]);
});
