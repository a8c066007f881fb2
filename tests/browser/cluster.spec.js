// The dashboard over two nodes that share PostgreSQL.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { turnTo } from './harness/browser.js';
import { Server } from './harness/server.js';
import { badge, card, expect, fill, output, press, rows, test as base } from './harness/test.js';

const POSTGRES = fileURLToPath(new URL('../api/postgres_server.py', import.meta.url));

const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads what a fixture needs from this pattern.
  async store({}, use) {
    const untilInputEnds = ['sh', '-c', 'echo "$DUEWHEEL_TEST_POSTGRES"; cat'];
    const postgres = spawn('/usr/bin/python3', [POSTGRES, ...untilInputEnds], { stdio: ['pipe', 'pipe', 'inherit'] });
    const [url] = await once(createInterface(postgres.stdout), 'line');
    await use(url);
    postgres.stdin.end();
    await once(postgres, 'close');
  },

  async server({ store }, use) {
    const server = await new Server().start('--store', store, '--node', 'one');
    await use(server);
    await server.dispose();
  },

  async peer({ store, server }, use) {
    const peer = new Server();
    for (const file of ['token', 'secret.key']) cpSync(`${server.home}/data/${file}`, `${peer.home}/data/${file}`);
    await use(await peer.start('--store', store, '--node', 'two'));
    await peer.dispose();
  },
});

test.skip(!process.env.DUEWHEEL_TEST_FULL, 'only with --full');

test('one node’s page follows what the other does', async ({ page, server, peer, open }) => {
  await open('#/settings/server');
  await expect(rows(card(page, 'Nodes'))).toHaveCount(2);
  await turnTo(page, '#/jobs');
  await peer.put('jobs/a', { description: 'Über all', every: '1h', command: server.gatedCommand('first', 'second') });
  await expect(rows(page)).toHaveText([/Über all/]);
  await turnTo(page, `#/runs/${(await peer.post('jobs/a/run')).id}`);
  await expect(output(page)).toHaveText('first');
  server.release();
  await expect(badge(page)).toHaveText('Succeeded');
  await turnTo(page, '#/search?q=über');
  await expect(rows(page)).toHaveCount(1);
  await turnTo(page, '#/timeline');
  await expect(page.getByRole('img', { name: /^Succeeded: 1, To come: 2[34]$/ })).toBeVisible();
});

test('a press that is repeated on the other node acts once', async ({ page, server, peer, open, allowFailure }) => {
  allowFailure('net::');
  await open('#/new');
  await press(page, 'Task');
  await fill(page, { Description: 'once' });
  await page.route(/v1\/jobs$/, async (route) => {
    await route.fetch({ url: `${peer.url}v1/jobs` });
    await route.abort();
  }, { times: 1 });
  await press(page, 'Create job');
  await expect(page.getByRole('alert')).toContainText('may or may not be done');
  await press(page, 'Create job');
  await expect(badge(page)).toHaveText('Active');
  expect((await server.get('jobs')).items).toHaveLength(1);
});
