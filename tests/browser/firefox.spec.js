import { startFirefox } from './harness/firefox.js';
import { openShop } from './harness/shop.js';
import { expect, test } from './harness/test.js';

test.skip(!process.env.DUEWHEEL_TEST_FULL, 'only with --full');

const button = (name) => `//button[normalize-space()="${name}"]`;
const field = (label) => `//*[@id=//label[.="${label}"]/@for]`;
const LOADED = '//main[.//h1 and not(.//*[@aria-busy or contains(@class, "loading")])]';

test('Firefox signs in, shows every page, and makes and runs a job', async ({ server, hooks }) => {
  const pages = await openShop(server, hooks);
  const firefox = await startFirefox(server.home, hooks);
  try {
    await firefox.open(server.url);
    await firefox.run(`window.errors = [];
      for (const name of ['error', 'unhandledrejection']) {
        addEventListener(name, (event) => errors.push(String(event.reason ?? event.message)));
      }`);
    await firefox.type(field('Token'), server.token);
    await firefox.click(button('Sign in'));
    await firefox.find('//*[@aria-label="Connection" and .="Live"]');
    for (const address of [...Object.values(pages), '#/new']) {
      await firefox.open(server.url + address);
      await firefox.find(LOADED);
      expect(await firefox.run('return document.body.textContent'), address).not.toContain('cannot be shown');
    }
    await firefox.click(button('Command'));
    await firefox.type(field('Command line'), 'echo from Firefox');
    await firefox.click(button('Create job'));
    await firefox.click(button('Run now'));
    await firefox.find('//pre[@aria-label="Output text" and contains(., "from Firefox")]');
    expect(await firefox.run('return window.errors')).toEqual([]);
  } finally {
    await firefox.close();
  }
});
