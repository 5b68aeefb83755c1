import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import which from 'which';
import { createClient } from '#libs/client/graphql';
import type { LocalFarm } from './farm.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** The machine's own. */
export async function launchBrowser(args: string[] = []): Promise<Browser> {
  const executablePath = NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!executablePath) throw new Error(`This needs one of these browsers on PATH: ${NAMES.join(', ')}`);
  // It takes a while to load, and few tests need it.
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath, args });
}

export async function newPage(browser: Browser, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(60_000);
  return context.newPage();
}

/** `path` is one of the console's own. */
export async function signIn(
  page: Page,
  farm: LocalFarm,
  path: string,
  token: string = farm.settings.token,
): Promise<void> {
  const client = createClient({ url: farm.addresses.api, token });
  const { signInUrl } = await client.query({ signInUrl: { __args: { path: `/console${path}` } } });
  await page.goto(signInUrl, { waitUntil: 'commit' });
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
}
