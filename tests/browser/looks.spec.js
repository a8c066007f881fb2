import { NARROW, WIDE, turnTo } from './harness/browser.js';
import { openShop } from './harness/shop.js';
import { badge, expect, expectAccessible, expectNoSidewaysScroll, heading, press, test } from './harness/test.js';

for (const [look, viewport, colorScheme] of [['wide and light', WIDE, 'light'], ['narrow and dark', NARROW, 'dark']]) {
  test.describe(() => {
    test.use({ viewport, colorScheme });

    test(`every page is accessible and fits, ${look}`, async ({ page, server, hooks, open }) => {
      await open('#/');
      await expectAccessible(page);
      for (const address of Object.values(await openShop(server, hooks)).reverse()) {
        await turnTo(page, address);
        await expectAccessible(page);
        await expectNoSidewaysScroll(page);
      }
    });
  });
}

test('the theme follows the system until the other is chosen', async ({ page, open }) => {
  const isDark = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);
  await open('#/');
  expect(await isDark()).toBe(false);
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await isDark()).toBe(true);
  await press(page, 'Switch between light and dark');
  await page.reload();
  expect(await isDark()).toBe(false);
});

test('a job is made, paused and cancelled by keyboard alone', async ({ page, server, open }) => {
  async function tabTo(role, name) {
    const target = page.getByRole(role, { name, exact: true });
    await target.waitFor();
    for (let stops = 0; !(await target.evaluate((element) => element === document.activeElement)); stops++) {
      expect(stops, `Tab never reaches ${name}`).toBeLessThan(40);
      await page.keyboard.press('Tab');
    }
  }
  async function enter(role, name) {
    await tabTo(role, name);
    await page.keyboard.press('Enter');
  }

  await open('#/jobs');
  await enter('button', 'Skip to the page');
  await enter('link', 'New job');
  await tabTo('textbox', 'Id');
  await page.keyboard.type('typed');
  await enter('button', 'Task');
  await enter('button', 'Create job');
  await expect(heading(page)).toHaveText('typed');
  await enter('button', 'Pause');
  await expect(badge(page)).toHaveText('Paused');
  await expect(page.locator(':focus')).toHaveText('Resume');
  await enter('button', 'Cancel…');
  await page.keyboard.press('Escape');
  await expect(page.locator(':focus')).toHaveText('Cancel…');
  await page.keyboard.press('Enter');
  await enter('button', 'Cancel job');
  await expect(badge(page)).toHaveText('Cancelled');
  expect((await server.get('jobs/typed')).state).toBe('cancelled');
});

test('an address that leads nowhere says so', async ({ page, open }) => {
  await open('#/constructor');
  for (const address of ['#/constructor', '#/jobs/%E0%A4%A', '#/Jobs!']) {
    await turnTo(page, address);
    await expect(heading(page)).toHaveText('Not found');
  }
});
