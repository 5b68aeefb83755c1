import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { unsafeUniformIntDistribution, xoroshiro128plus } from 'pure-rand';
import { afterAll, beforeAll, test } from 'vitest';
import { NodeProcess, until } from '#rig';
import { expectUnharmed, writeEngines } from './support/chaos.js';
import { Farm } from './support/farm.js';
import { faultsOf } from './support/faults.js';
import { startRelay } from './support/relay.js';

/** By default, each fault strikes once. */
const FAULTS = Number(process.env.CHAOS_FAULTS ?? 17);
const SEED = Number(process.env.CHAOS_SEED ?? 1);

const farm = new Farm({}, { reconcileMs: 10_000 });
const nodes = [];

beforeAll(async () => {
  await farm.succeed('up', '--no-node');
  await farm.succeed('invite', 'far', '--out', 'far.join');
  const joinFile = JSON.parse(readFileSync(join(farm.folder, 'far.join'), 'utf8'));
  const relay = await startRelay({ host: '127.0.0.1', port: 0 }, { host: '127.0.0.1', port: joinFile.port });
  farm.write({ 'far.join': JSON.stringify({ ...joinFile, port: relay.port }) });

  const engines = writeEngines(farm);
  nodes.push(
    new NodeProcess(farm, { name: 'near', engines, overlap: 2 }),
    Object.assign(new NodeProcess(farm, { name: 'far', engines }, { joinFile: 'far.join' }), { relay }),
  );
  await Promise.all(nodes.map((node) => node.start().online()));
});
afterAll(async () => {
  await farm.destroy();
  nodes[1]?.relay.close();
});

/** Strikes with each fault in turn, in seeded order, mostly while an attempt runs. Faults overlap. */
async function inject() {
  const generator = xoroshiro128plus(SEED);
  const chance = () => unsafeUniformIntDistribution(0, 1000, generator) / 1000;
  const isRunning = () => nodes.some(({ spool }) => spool.includes('started'));
  const struck = [];
  const pending = [];
  while (struck.length < FAULTS) {
    const round = faultsOf(farm, nodes).map((fault) => ({
      ...fault,
      order: chance(),
      wait: chance(),
      length: chance(),
    }));
    for (const { kind, node, victim, strike, wait, length } of round
      .sort((a, b) => a.order - b.order)
      .slice(0, FAULTS - struck.length)) {
      await until('an attempt runs', isRunning, 10_000).catch(() => undefined);
      await sleep(wait * 2000);
      const target = await until(`there is something for "${kind}"`, victim);
      const fault = { kind, node, fromMs: Date.now(), duringAttempt: isRunning() };
      struck.push(fault);
      pending.push(strike(target, length).then(() => (fault.untilMs = Date.now())));
    }
  }
  await Promise.all(pending);
  return struck;
}

test(
  `${FAULTS} faults (seed ${SEED}) change no status or verdict, and run no finished attempt again`,
  { timeout: 360_000 + FAULTS * 20_000 },
  () => expectUnharmed(farm, nodes, inject),
);
