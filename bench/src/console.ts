// The console in a real browser, for the rows that measure it.

import type { Browser, Page } from 'playwright-core';
import { launchBrowser, type LocalFarm, newPage, signIn } from '#rig';

export async function withBrowser<Result>(use: (browser: Browser) => Promise<Result>): Promise<Result> {
  const browser = await launchBrowser();
  return use(browser).finally(() => browser.close());
}

export async function openConsole(
  browser: Browser,
  farm: LocalFarm,
  path: string,
  token?: string,
): Promise<Page> {
  const page = await newPage(browser);
  await signIn(page, farm, path, token);
  return page;
}

/**
 * From a click on a link to the first frame that has each of these elements. The page is loaded anew first, so it has
 * kept no answer, and the time of its own start is left out.
 */
export async function timeClick(page: Page, path: string, selectors: string[]): Promise<number> {
  await page.goto(new URL('/console/speeds', page.url()).href);
  await page.getByText('No speed has been measured.').waitFor();
  return page.evaluate<number>(`(async () => {
    const link = Object.assign(document.createElement('a'), { href: ${JSON.stringify(`/console${path}`)} });
    const startMs = performance.now();
    document.body.appendChild(link).click();
    const isShown = () => ${JSON.stringify(selectors)}.every((selector) => document.querySelector(selector));
    while (!isShown() && !document.querySelector('.problem')) await new Promise(requestAnimationFrame);
    if (!isShown()) throw new Error(document.querySelector('.problem').textContent);
    await new Promise(requestAnimationFrame);
    return performance.now() - startMs;
  })()`);
}
