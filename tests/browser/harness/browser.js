/** Debian's Chromium, where Playwright would download one of its own. */
export const BROWSER = { executablePath: '/usr/bin/chromium-headless-shell', args: ['--disable-gpu'] };

export const WIDE = { width: 1280, height: 800 };
export const NARROW = { width: 375, height: 740 };

/**
 * Waits until the page has a heading, and every part of it has had its first answer. Gives the page's age.
 * Playwright's waitForFunction needs eval, which the page's policy forbids.
 */
export const settled = (page) =>
  page.evaluate(async () => {
    const unfinished = '.loading, [aria-busy], .output:empty[data-empty="Loading…"]';
    while (!document.querySelector('h1') || document.querySelector(unfinished)) {
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    return performance.now();
  });

/** Opens an address below the "#" of a dashboard that is already loaded. Gives how long that took. */
export async function turnTo(page, address) {
  const startedMs = await page.evaluate((hash) => new Promise((resolve) => {
    const nowMs = performance.now();
    if (location.hash === hash) return resolve(nowMs);
    addEventListener('hashchange', () => resolve(nowMs), { once: true });
    location.hash = hash;
  }), address);
  return (await settled(page)) - startedMs;
}
