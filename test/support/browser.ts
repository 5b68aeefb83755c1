import { chromium } from 'playwright-core';
import which from 'which';

/** The machine's own Chromium. */
export async function launchBrowser(args = []) {
  return chromium.launch({ executablePath: await which('chromium'), args });
}
