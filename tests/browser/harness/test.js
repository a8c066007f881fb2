// Each test gets a server of its own, and fails on anything that reaches the browser's console.

import { test as base, expect } from '@playwright/test';
import axe from 'axe-core';
import { settled } from './browser.js';
import { startReceiver } from './receiver.js';
import { Server } from './server.js';

export { expect };

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads what a fixture needs from this pattern.
  async server({}, use) {
    const server = await new Server().start();
    await use(server);
    await server.dispose();
  },

  async hooks({ server: _ }, use) {
    const receiver = await startReceiver();
    await use(receiver.url);
    receiver.close();
  },

  /** Chromium itself logs each request that fails. A test that provokes one names it: a status, or "net::". */
  allowFailure: [async ({ page, server: _ }, use) => {
    const allowed = [];
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.stack));
    page.on('console', (message) => {
      const text = message.text();
      const isAllowed = text.startsWith('Failed to load resource') && allowed.some((part) => text.includes(part));
      if (message.type() === 'error' && !isAllowed) errors.push(`${text} ${message.location().url}`);
    });
    await use((...parts) => allowed.push(...parts));
    await page.close();
    expect(errors).toEqual([]);
  }, { auto: true }],

  /** Loads the dashboard at an address, already signed in. */
  async open({ page, server }, use) {
    await use(async (address, token = server.token) => {
      await page.addInitScript((value) => sessionStorage.setItem('duewheel token /', value), token);
      await page.goto(server.url + address);
      await settled(page);
    });
  },
});

export const card = (page, name) => page.getByRole('region', { name, exact: true });
export const rows = (scope) => scope.locator('tbody tr');
export const field = (scope, label) => scope.getByLabel(label, { exact: true });
export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const press = (scope, name) => button(scope, name).click();
export const follow = (scope, name) => scope.getByRole('link', { name, exact: true }).click();
export const heading = (page) => page.getByRole('heading', { level: 1 });
export const badge = (page) => page.locator('.badge');
export const output = (page) => page.getByRole('group', { name: 'Output text' });

/** Types into fields, or chooses in lists, by their labels. */
export async function fill(scope, values) {
  for (const [label, value] of Object.entries(values)) {
    await (value.value ? field(scope, label).selectOption(value) : field(scope, label).fill(value));
  }
}

/** Fills in the open dialog, presses its button, and waits for it to close. */
export async function answer(page, verb, values = {}) {
  const dialog = page.getByRole('dialog');
  await fill(dialog, values);
  await press(dialog, verb);
  await expect(button(dialog, verb)).toBeHidden();
}

export async function expectAccessible(page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const findings = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ['violations'], preload: false });
    return violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
  });
  expect.soft(findings, page.url()).toEqual([]);
}

export async function expectNoSidewaysScroll(page) {
  const wide = await page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll('.table, dialog')]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .map((element) => element.textContent.slice(0, 80)));
  expect.soft(wide, page.url()).toEqual([]);
}

/** The server carries out the next such request, but the page never gets the reply. */
export async function loseNextReply(page, method, pattern) {
  let isSpent = false;
  await page.route(pattern, async (route) => {
    if (isSpent || route.request().method() !== method) return route.fallback();
    isSpent = true;
    await route.fetch();
    return route.abort();
  });
}
