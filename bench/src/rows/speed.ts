import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { SPEED_REPLY_TOKENS, type SpeedPoint } from '#libs/core/protocol';
import { condaEnvironment } from '#libs/host/programs';
import { cacheFolder, exec } from '#libs/host/system';
import { type LocalFarm, quietly, writeRandomGguf } from '#rig';
import { type Figure, quotients, repeated, type Row, summariseSamples } from '../figure.js';
import { withFarm } from '../trials.js';

export const LLAMA_CPP = 'llama.cpp=9222=cpu*';
const DEPTHS = [512, 1024];
const ROUNDS = 5;
/** One core is left to the farm. */
const THREADS = Math.min(8, Math.max(1, availableParallelism() - 1));

const resultsSchema = z.array(z.object({ avg_ts: z.number() }));

interface Rates {
  prefill: number;
  decode: number;
}

async function measureWithFarm(farm: LocalFarm, depth: number): Promise<SpeedPoint> {
  const printed = await farm.succeed(
    'speed',
    'speed.yaml',
    '--depths',
    String(depth),
    '--repetitions',
    '1',
    '--json',
  );
  const { jobs } = JSON.parse(printed) as { jobs: { speeds: { points: SpeedPoint[] }[] }[] };
  const point = jobs[0]?.speeds[0]?.points[0];
  if (!point) throw new Error(`speed measured nothing: ${printed}`);
  return point;
}

async function measureWithPeer(bin: string, file: string, promptTokens: number): Promise<Rates> {
  const run = async (...test: (string | number)[]): Promise<number> => {
    const usual = `-t ${THREADS} -ngl 0 -fa 1 -r 1 --no-warmup -o json`.split(' ');
    const { stdout } = await exec(join(bin, 'llama-bench'), ['-m', file, ...usual, ...test.map(String)]);
    return resultsSchema.parse(JSON.parse(stdout))[0]?.avg_ts ?? NaN;
  };
  return {
    prefill: await run('-p', promptTokens, '-n', 0),
    decode: await run('-p', 0, '-n', SPEED_REPLY_TOKENS, '-d', promptTokens),
  };
}

/**
 * The two take turns, so that whatever else the machine does falls on both. Both use flash attention: without it, prefill
 * depends on the size of the allocated cache, which llama-bench cuts to each test.
 */
export const speed: Row = (sized) =>
  withFarm(async (farm) => {
    const bin = join(await condaEnvironment(LLAMA_CPP, cacheFolder(), quietly), 'bin');
    const given = process.env.SPEED_GGUF;
    const file = given ? resolve(given) : join(farm.folder, 'random.gguf');
    if (!given) await writeRandomGguf(file);
    const model = {
      engine: 'llama',
      id: file,
      context: 2048,
      args: ['-t', THREADS, '-ngl', 0, '-fa', 'on'],
    };
    farm.write({ 'speed.yaml': JSON.stringify({ models: { m: model } }) });
    await farm.up({ engines: { llama: { kind: 'llama.cpp', program: join(bin, 'llama-server') } } });

    const figures: Figure[] = [];
    for (const depth of DEPTHS.slice(0, sized(DEPTHS.length))) {
      const rounds = await repeated(sized(ROUNDS), async () => {
        const { promptTokens, prefillPerSecond, decodePerSecond } = await measureWithFarm(farm, depth);
        const own = { prefill: prefillPerSecond ?? NaN, decode: decodePerSecond ?? NaN };
        return { own, peer: await measureWithPeer(bin, file, promptTokens) };
      });
      for (const rate of ['prefill', 'decode'] as const) {
        const peers = rounds.map(({ peer }) => peer[rate]);
        const ratios = quotients(
          rounds.map(({ own }) => own[rate]),
          peers,
        );
        figures.push({
          what: `\`speed\`'s ${rate} at a depth of ${depth}, against llama-bench's ${Math.round(summariseSamples(peers).value)} tokens a second`,
          ...summariseSamples(ratios),
        });
      }
    }
    const gaps = figures.map(({ value }) => 100 * Math.abs(value - 1));
    return [
      ...figures,
      {
        what: 'The largest of those differences',
        value: Math.max(...gaps),
        spread: gaps,
        unit: 'percent',
        atMost: 10,
      },
    ];
  });
