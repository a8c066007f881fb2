import { NARROW, turnTo } from './harness/browser.js';
import { expect, rows, test } from './harness/test.js';

test.use({ viewport: NARROW, hasTouch: true, isMobile: true });

/** Whether all of the text is drawn, and none of it is cut off by a box around it. */
const isInFull = (locator) =>
  locator.evaluate((element) => {
    const text = document.createRange();
    text.selectNodeContents(element);
    const { width, right } = text.getBoundingClientRect();
    return width > 0 && right <= element.closest('td').getBoundingClientRect().right + 1;
  });

test('a phone shows every column, and the ends of long ids', async ({ page, server, open }) => {
  const id = `${'a-very-long-name-'.repeat(4)}customer-7`;
  await server.runOnce(id, { command: 'exit 3' }, 'failed');
  const { summary } = await server.put('jobs/a', { cron: '15 8-17 * * mon-fri', timezone: 'Europe/Berlin', task: 1 });
  await server.post('tokens', { name: 'ci', role: 'read', pools: ['tasks'], expires: '2090-06-01T12:00Z' });
  await open('#/');
  for (const [address, texts] of Object.entries({
    '#/runs': ['Exit code 3', 'customer-7'],
    '#/jobs': [summary],
    '#/settings/tokens': ['tasks', /Jun 2090/],
    '#/settings/audit': [/\d\d:\d\d:\d\d/],
  })) {
    await turnTo(page, address);
    for (const text of texts) expect(await isInFull(rows(page).getByText(text).first()), String(text)).toBe(true);
  }
});
