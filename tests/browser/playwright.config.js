import { defineConfig } from '@playwright/test';
import { BROWSER } from './harness/browser.js';

export default defineConfig({
  outputDir: '../../build/browser',
  reporter: 'dot',
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  // Patience for a loaded machine. No test waits for time to pass.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    launchOptions: BROWSER,
    actionTimeout: 30_000,
    timezoneId: 'America/New_York',
    permissions: ['clipboard-read', 'clipboard-write'],
    screenshot: 'only-on-failure',
  },
});
