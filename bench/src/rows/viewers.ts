import { once, setMaxListeners } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { createClient } from '#libs/client/sdk';
import { pause } from '#libs/host/system';
import type { LocalFarm } from '#rig';
import { ACTIVITY } from '../../../services/cli/src/activity-text.js';
import { PROGRESS } from '../../../services/cli/src/commands/watch.js';
import { openConsole, withBrowser } from '../console.js';
import type { Figure, Row } from '../figure.js';
import { runModelAttempt, score } from '../large-experiments.js';
import { NO_PREFLIGHT, specOf, withModel } from '../trials.js';

const VIEWERS = 20;
const SECONDS = 20;
const SETTLE_MS = 3000;

/** It returns once it is viewing. Its `left` settles once it has gone, after `stop`. */
type Viewer = (token: string, stop: AbortSignal) => Promise<{ left: Promise<unknown> }>;

function listViewers(farm: LocalFarm, browser: Browser, id: string): Record<string, Viewer> {
  return {
    async 'consoles that show its results'(token, stop): ReturnType<Viewer> {
      const page = await openConsole(browser, farm, `/experiments/${id}`, token);
      await page.locator('.cell').first().waitFor();
      return { left: once(stop, 'abort').then(() => page.context().close()) };
    },
    async 'viewers that ask as `watch` does'(token, stop): ReturnType<Viewer> {
      const client = createClient({ url: farm.addresses.api, token });
      const ask = async (): Promise<void> => {
        while (!stop.aborted)
          await client.query({ progress: { __args: { id }, ...PROGRESS }, activity: ACTIVITY });
      };
      return { left: ask() };
    },
  };
}

async function countStatements(farm: LocalFarm): Promise<number> {
  const log = await readFile(join(farm.home, 'logs/postgres.log'), 'utf8');
  return log.match(/LOG: +(statement|execute)/g)?.length ?? 0;
}

/** The statements for each second, while a trial is scored each second. */
async function measureLoad(farm: LocalFarm, id: string, seconds: number): Promise<number> {
  await pause(SETTLE_MS);
  const before = await countStatements(farm);
  const startedMs = performance.now();
  for (let second = 0; second < seconds; second++) await Promise.all([score(farm, id, 1), pause(1000)]);
  return ((await countStatements(farm)) - before) / ((performance.now() - startedMs) / 1000);
}

export const viewers: Row = (sized) =>
  withModel({ text: 'OK' }, 1000, async (farm) => {
    await runModelAttempt(farm);
    // No node has this engine, so that nothing runs.
    const models = { a: { engine: 'absent', id: 'a' } };
    const id = await farm.submit(specOf(10, { models, repetitions: 50, preflight: NO_PREFLIGHT }));
    const tokens: string[] = [];
    while (tokens.length < VIEWERS) {
      const { createToken } = await farm.client.mutation({
        createToken: { __args: { name: `viewer-${tokens.length}`, readOnly: true }, token: true },
      });
      tokens.push(createToken.token);
    }
    await farm.sql(`ALTER SYSTEM SET log_statement = 'all'`);
    await farm.sql('SELECT pg_reload_conf()');

    const seconds = sized(SECONDS, 2);
    const loadWith = async (count: number, view: Viewer): Promise<number> => {
      const stop = new AbortController();
      setMaxListeners(VIEWERS, stop.signal);
      const viewing = [];
      for (const token of tokens.slice(0, count)) viewing.push(await view(token, stop.signal));
      const [load] = await Promise.all([
        measureLoad(farm, id, seconds).finally(() => stop.abort()),
        ...viewing.map(({ left }) => left),
      ]);
      return load;
    };
    const unwatched = await measureLoad(farm, id, seconds);
    const figures: Figure[] = [];
    await withBrowser(async (browser) => {
      for (const [kind, view] of Object.entries(listViewers(farm, browser, id))) {
        const one = (await loadWith(1, view)) - unwatched;
        const many = (await loadWith(VIEWERS, view)) - unwatched;
        const what = `The database's statements for ${VIEWERS} ${kind}`;
        figures.push(
          { what: `${what}, against one`, value: many / one, atMost: 2 },
          { what, value: many, unit: 'a second' },
        );
      }
    });
    return figures;
  });
