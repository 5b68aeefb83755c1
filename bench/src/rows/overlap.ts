import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { range } from 'd3-array';
import pLimit from 'p-limit';
import { meanOf, sumOf } from '#libs/core/collections';
import type { LocalFarm } from '#rig';
import type { Figure, Row } from '../figure.js';
import { prepareInspect } from '../peers.js';
import { findSpans, specOf, taskOf, withFarm } from '../trials.js';

const TRIALS = 8;
const VARIED_TRIALS = 15;
const TURNS = 8;
const ALONE_TRIALS = 3;
const EVEN_TURN = { modelMs: 1500, toolMs: 1000 };
/** The shortest. The longest take 30 times as long. */
const SHORTEST_TURN = { modelMs: 150, toolMs: 100 };
const VARIATION = 30;

interface Engine {
  url: string;
  /** By its own count. */
  busyMs: number;
}

/** A scripted engine that, like a GPU with one slot, works on one request at a time. The prompt says for how long. */
async function withEngine<T>(use: (farm: LocalFarm, engine: Engine) => Promise<T>): Promise<T> {
  const inTurn = pLimit(1);
  const engine = { url: '', busyMs: 0 };
  const reply = JSON.stringify({
    choices: [{ message: { role: 'assistant', content: 'OK' }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 20, completion_tokens: 1, prompt_tokens_details: { cached_tokens: 0 } },
  });
  const server = createServer((request, response) => {
    if (request.method !== 'POST') return void response.writeHead(404).end();
    void inTurn(async () => {
      const ms = Number(/Work for (\d+) ms/.exec(await text(request))?.[1] ?? 0);
      const startedMs = performance.now();
      await sleep(ms);
      if (ms > 0) engine.busyMs += performance.now() - startedMs;
      response.writeHead(200, { 'content-type': 'application/json' }).end(reply);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  engine.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return withFarm((farm) => use(farm, engine)).finally(() => server.close().closeAllConnections());
}

function writeAgent(turns: (typeof EVEN_TURN)[]): string {
  const steps = turns.map(({ modelMs, toolMs }) => {
    const request = JSON.stringify({ messages: [{ role: 'user', content: `Work for ${modelMs} ms` }] });
    return `curl -sSf "$OPENAI_BASE_URL/chat/completions" -d '${request}' >/dev/null && sleep ${toolMs / 1000}`;
  });
  return [...steps, 'echo 42 >answer.txt'].join(' && ');
}

interface Run {
  busyShare: number;
  submissionToResultMs: number;
  wallsMs: number[];
}

/** One trial for each script, as a user would run them: one command, with preflight. */
async function runScripts(farm: LocalFarm, engine: Engine, overlap: number, scripts: string[]): Promise<Run> {
  await farm.up({ overlap, engines: { scripted: { kind: 'openai', url: engine.url } } });
  const agents = { a: { kind: 'command', command: ['sh', 'agent.sh'] } };
  const folder = `tasks-${overlap}`;
  for (const [index, script] of scripts.entries())
    farm.writeTask(`${folder}/t${index}`, { files: { ...taskOf(index).files, 'repo/agent.sh': script } });
  // A probe of the agent runs in an empty folder, which lacks its script.
  const spec = specOf(0, { tasks: [`${folder}/*`], agents, preflight: { agents: 'skip' } });
  farm.write({ 'spec.yaml': JSON.stringify(spec) });
  engine.busyMs = 0;
  const submittedMs = Date.now();
  const { id } = JSON.parse(await farm.succeed('run', 'spec.yaml', '--json')) as { id: string };
  const submissionToResultMs = Date.now() - submittedMs;
  const spans = await findSpans(farm, id);
  await farm.succeed('down');
  const spanMs = (spans.at(-1)?.endMs ?? NaN) - Math.min(...spans.map(({ startMs }) => startMs));
  return {
    busyShare: engine.busyMs / spanMs,
    submissionToResultMs,
    wallsMs: spans.map(({ wallMs }) => wallMs),
  };
}

/** The value is that of the attempt that is furthest off. */
function compareWalls(wallsMs: number[], aloneMs: number[]): Pick<Figure, 'value' | 'spread' | 'unit'> {
  const usualMs = meanOf(aloneMs, (ms) => ms);
  const spread = wallsMs.map((ms) => 100 * Math.abs(ms / usualMs - 1));
  return { value: Math.max(...spread), spread, unit: 'percent' };
}

export const overlap: Row = (sized) =>
  withEngine(async (farm, engine) => {
    const trials = sized(TRIALS, 2);
    const script = writeAgent(range(sized(TURNS)).map(() => EVEN_TURN));
    const repeat = (count: number): string[] => range(count).map(() => script);
    const ours = await runScripts(farm, engine, 2, repeat(trials));
    const alone = await runScripts(farm, engine, 1, repeat(sized(ALONE_TRIALS)));
    const inspect = await prepareInspect(farm, engine.url, script);
    const single = await inspect(trials);
    const paired = await inspect(trials, 2);
    return [
      {
        what: `${trials} trials that spend 40% of each turn in tools, overlap 2: the engine's busy time, against the whole span`,
        value: ours.busyShare,
        atLeast: 0.95,
      },
      {
        what: 'The same, submission to result, against Inspect AI with one at a time',
        value: ours.submissionToResultMs / (single.resultMs - single.submittedMs),
        atMost: 0.7,
      },
      {
        what: "The most that an attempt's wallMs differs from that alone",
        ...compareWalls(ours.wallsMs, alone.wallsMs),
        atMost: 3,
      },
      {
        what: 'The same for Inspect AI, with two at a time',
        ...compareWalls(paired.wallsMs, single.wallsMs),
      },
    ];
  });

/** Spread evenly over the logarithm of the length, by multiples of an irrational step. */
function vary(shortestMs: number, index: number, step: number): number {
  return Math.round(shortestMs * VARIATION ** ((index * step) % 1));
}

export const variedOverlap: Row = (sized) =>
  withEngine(async (farm, engine) => {
    const plans = range(sized(VARIED_TRIALS, 3)).map((trial) =>
      range(sized(TURNS)).map((turn) => ({
        modelMs: vary(SHORTEST_TURN.modelMs, trial * TURNS + turn, Math.SQRT2),
        toolMs: vary(SHORTEST_TURN.toolMs, trial * TURNS + turn, Math.sqrt(3)),
      })),
    );
    const turns = plans.flat();
    const toolShare =
      sumOf(turns, ({ toolMs }) => toolMs) / sumOf(turns, ({ modelMs, toolMs }) => modelMs + toolMs);
    const { busyShare } = await runScripts(farm, engine, 3, plans.map(writeAgent));
    return [
      {
        what: `${plans.length} trials with turns of varied length, ${Math.round(100 * toolShare)}% in tools, overlap 3: the engine's busy time, against the whole span`,
        value: busyShare,
        atLeast: 0.9,
      },
    ];
  });
