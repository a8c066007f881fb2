// A server as a small shop would use it, with something in each state, and the pages that show it.

import { eventually } from './server.js';

const CRONTAB = '*/5 * * * * echo swept\n15 3 * * 0 echo rotated\n';
const BACKUP = `for table in users orders invoices; do echo "dumping $table"; done
echo 'pg_dump: error: could not write to output file: No space left on device' >&2; exit 1`;

const jobs = (hooks) => [
  {
    id: 'nightly-backup',
    description: 'Dumps the main database, and uploads it',
    labels: { team: 'platform', tier: 'critical' },
    cron: '30 2 * * *',
    timezone: 'Europe/Berlin',
    command: BACKUP,
    retry: { attempts: 2, backoff: '10ms' },
  },
  { id: 'health-check', description: 'Asks the shop whether it is up', every: '2s', http: `${hooks}/up`, key: 'shop' },
  { id: 'expire-carts', every: '7s', command: 'sleep 0.0$(($$ % 9)); echo expired $(($$ % 23)) carts' },
  { id: 'refresh-prices', every: '11s', command: 'echo "$(($$ % 900)) prices"; [ $(($$ % 5)) != 0 ]' },
  { id: 'weekly-digest', description: 'Mails each customer', cron: '0 8 * * mon', task: {}, paused: true },
  { id: 'send-invoices', cron: '0 6 1 * *', timezone: 'America/New_York', task: { kind: 'invoices' } },
  { id: 'trial-ends:4821', in: '14d', labels: { user: '4821' }, http: { url: `${hooks}/trial`, json: { user: 4821 } } },
  { id: 'offsite-copy', description: 'Runs on the NAS', every: '1d', heartbeat: { within: '2h' } },
  { id: 'crm-sync', http: `${hooks}/503`, key: 'crm', retry: { backoff: '40m' } },
  { id: 'order-shipped:977', http: `${hooks}/429`, key: 'partner.example' },
  { id: 'resize-photos', at: new Date(Date.now() - 7 * 60_000), task: { album: 12 } },
  ...['sales', 'stock', 'tax'].map((name) =>
    ({ id: `report:${name}`, pool: 'reports', command: 'echo reading orders; sleep 3000' })),
  {
    id: 'publish-catalogue',
    steps: [
      { name: 'fetch', http: `${hooks}/catalogue` },
      { name: 'count', command: 'wc -c' },
      { name: 'upload', http: `${hooks}/403` },
    ],
  },
  {
    id: 'tenant-reports',
    steps: [
      { name: 'list', command: 'seq 12' },
      { name: 'report', command: 'test "$(cat)" != 3', each: { lines: true, tolerate: 1 } },
      { name: 'summary', in: '3d', http: hooks },
    ],
  },
  { id: 'month-end', follows: ['tenant-reports', 'nightly-backup'], http: hooks },
  { id: 'tell-finance', follows: ['month-end'], http: hooks },
];

/** Gives the address of each page, by name. `hooks` is a receiver's URL. */
export async function openShop(server, hooks) {
  await server.put('pools/reports', { kind: 'fixed', size: 2 });
  await server.put('pools/http/keys/crm', { concurrency: 2, rate: '30/m' });
  await server.put('secrets/stripe', { value: 'not a real one', origins: ['https://api.example'] });
  await server.post('tokens', { name: 'deploy', role: 'write', pools: ['http', 'tasks'], expires: '90d' });
  await server.post('tokens', { name: 'wall-screen', role: 'read' });
  await server.put('alerts/chat', { description: 'The team’s channel', labels: { team: 'platform' }, http: hooks });
  await server.put('alerts/pager', { prefix: 'report:', http: `${hooks}/404` });
  await server.post('alerts/pager/test');
  await server.put('calendars/holidays', { except: ['2099-12-24/2099-12-26'], labels: { team: 'platform' } });
  await server.text('PUT', 'sets/web-1?format=crontab', CRONTAB);
  await server.post('batch', jobs(hooks));
  const failed = await server.post('jobs/nightly-backup/run?wait=60s');
  const chain = await server.awaitRun('publish-catalogue', 'failed');
  const queued = await server.awaitRun('resize-photos', 'queued');
  await eventually(async () => (await server.get('jobs/tenant-reports')).last_run?.waiting_until);
  const fanOut = await server.awaitRun('tenant-reports', 'waiting');
  await server.awaitRun('crm-sync', 'retrying');
  await eventually(async () => (await server.get('pools/http')).held_keys.length);
  return {
    ...PAGES_OF_ANY_SERVER,
    job: '#/jobs/nightly-backup',
    'frequent-job': '#/jobs/refresh-prices',
    heartbeat: '#/jobs/offsite-copy',
    edit: '#/edit/nightly-backup',
    'failed-runs': '#/runs?state=failed',
    run: `#/runs/${failed.id}`,
    steps: `#/runs/${chain.id}`,
    items: `#/runs/${fanOut.id}`,
    follower: '#/jobs/month-end',
    'queued-run': `#/runs/${queued.id}`,
    pool: '#/pools/reports',
    search: '#/search?q=ck',
  };
}

export const PAGES_OF_ANY_SERVER = {
  overview: '#/',
  jobs: '#/jobs',
  calendars: '#/settings/calendars',
  new: '#/new',
  import: '#/import',
  timeline: '#/timeline',
  runs: '#/runs',
  pools: '#/pools',
  'http-pool': '#/pools/http',
  ...Object.fromEntries(['alerts', 'tokens', 'secrets', 'audit', 'server'].map((tab) => [tab, `#/settings/${tab}`])),
};
