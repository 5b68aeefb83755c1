import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Client, createClient } from '#libs/client/sdk';
import { pause, unlessAborted } from '#libs/host/system';
import type { LocalFarm } from '#rig';
import { ACTIVITY } from '../../../services/cli/src/activity-text.js';
import { PROGRESS } from '../../../services/cli/src/commands/watch.js';
import type { Figure, Row } from '../figure.js';
import { runModelAttempt, score } from '../large-experiments.js';
import { NO_PREFLIGHT, specOf, withModel } from '../trials.js';

const VIEWERS = 20;
const SECONDS = 20;
const SETTLE_MS = 3000;

type Viewer = (client: Client, id: string, stop: AbortSignal) => Promise<unknown>;

async function readUntil(events: AsyncIterable<unknown>, stop: AbortSignal): Promise<void> {
  const iterator = events[Symbol.asyncIterator]();
  while (!stop.aborted) await iterator.next();
  await iterator.return?.();
}

const KINDS: Record<string, Viewer> = {
  subscribers: (client, id, stop) =>
    Promise.all([
      readUntil(client.subscription({ experimentProgress: { __args: { id }, ...PROGRESS } }), stop),
      readUntil(client.subscription({ farmActivity: ACTIVITY }), stop),
    ]),
  async 'viewers that ask as `watch` does'(client, id, stop) {
    while (!stop.aborted)
      await client.query({ progress: { __args: { id }, ...PROGRESS }, activity: ACTIVITY });
  },
};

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
    const clients: Client[] = [];
    while (clients.length < VIEWERS) {
      const { createToken } = await farm.client.mutation({
        createToken: { __args: { name: `viewer-${clients.length}`, readOnly: true }, token: true },
      });
      clients.push(createClient({ url: farm.addresses.api, token: createToken.token }));
    }
    await farm.sql(`ALTER SYSTEM SET log_statement = 'all'`);
    await farm.sql('SELECT pg_reload_conf()');

    const seconds = sized(SECONDS, 2);
    const loadWith = async (count: number, view: Viewer): Promise<number> => {
      const stop = new AbortController();
      const viewing = Promise.all(clients.slice(0, count).map((client) => view(client, id, stop.signal)));
      const [load] = await Promise.all([
        measureLoad(farm, id, seconds).finally(() => stop.abort()),
        unlessAborted(viewing, stop.signal),
      ]);
      // A subscriber leaves at its next event. These two give one to each kind of subscription.
      await score(farm, id, 1);
      await farm.client.mutation({ drainNode: { __args: { name: 'main' }, name: true } });
      await viewing;
      await farm.client.mutation({ resumeNode: { __args: { name: 'main' }, name: true } });
      return load;
    };
    const unwatched = await measureLoad(farm, id, seconds);
    const figures: Figure[] = [];
    for (const [kind, view] of Object.entries(KINDS)) {
      const one = (await loadWith(1, view)) - unwatched;
      const many = (await loadWith(VIEWERS, view)) - unwatched;
      const what = `The database's statements for ${VIEWERS} ${kind}`;
      figures.push(
        { what: `${what}, against one`, value: many / one, atMost: 2 },
        { what, value: many, unit: 'a second' },
      );
    }
    return figures;
  });
