// Usage: DUEWHEEL_BINARY=... node tests/browser/screenshots.js FOLDER [MINUTES]
// Saves every page: empty and full, light and dark, wide and narrow. The jobs run for MINUTES first.

import { chromium } from '@playwright/test';
import { setTimeout as sleep } from 'node:timers/promises';
import { BROWSER, NARROW, WIDE, settled, turnTo } from './harness/browser.js';
import { startReceiver } from './harness/receiver.js';
import { Server } from './harness/server.js';
import { PAGES_OF_ANY_SERVER, openShop } from './harness/shop.js';

const [folder, minutes = 1] = process.argv.slice(2);
const server = await new Server().start();
const receiver = await startReceiver();
const browser = await chromium.launch(BROWSER);
const page = await browser.newPage();

async function save(name) {
  for (const [width, viewport] of Object.entries({ wide: WIDE, narrow: NARROW })) {
    for (const colorScheme of ['light', 'dark']) {
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${folder}/${name}-${width}-${colorScheme}.png`, fullPage: true });
    }
  }
}

async function saveAll(fill, pages) {
  for (const [name, address] of Object.entries(pages)) {
    await turnTo(page, address);
    await save(`${fill}-${name}`);
  }
}

try {
  await page.goto(server.url);
  await save('empty-sign-in');
  await page.goto(`${server.url}#token=${server.token}`);
  await page.getByRole('navigation').waitFor();
  await settled(page);
  await saveAll('empty', PAGES_OF_ANY_SERVER);
  const pages = await openShop(server, receiver.url);
  await sleep(minutes * 60_000);
  await saveAll('full', pages);
} finally {
  await browser.close();
  receiver.close();
  await server.dispose();
}
