import { expect } from 'vitest';
import { launchBrowser } from '#rig';

/** The console at this address opens with the token as its password, and shows the text. */
export async function expectConsole(address, token, text) {
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({
      httpCredentials: { username: '', password: token },
      ignoreHTTPSErrors: true,
    });
    await page.goto(address, { waitUntil: 'commit' });
    await expect.poll(() => page.locator('main').innerText(), { timeout: 60_000 }).toContain(text);
  } finally {
    await browser.close();
  }
}
