import { join } from 'node:path';
import { range } from 'd3-array';
import { condaEnvironment } from '#libs/host/programs';
import { cacheFolder } from '#libs/host/system';
import { type LocalFarm, quietly, writeRandomGguf } from '#rig';
import { counted, type Row } from '../figure.js';
import { artifactOf, NO_PREFLIGHT, runTrials, specOf, withFarm } from '../trials.js';
import { LLAMA_CPP } from './speed.js';

const TASKS = 3;
const TURNS = 5;
const OVERLAP = 3;
const PATHS = { chat: 'chat/completions', messages: 'messages' };
const OPENING = 'You are an agent, and every attempt begins with these words. '.repeat(5);

/** A conversation that grows with each turn. Only its opening is the same in every attempt. */
function writeAgent(path: string, turns: number): string {
  return `task=$(cat); messages='{"role":"user","content":"${OPENING}'$task'"}'
    for turn in ${range(turns).join(' ')}; do
      curl -sSf "$OPENAI_BASE_URL/${path}" -d '{"messages":['"$messages"']}' >/dev/null || exit; sleep 0.3
      messages=$messages',{"role":"assistant","content":"I run a tool."},{"role":"user","content":"'$(seq -s ' ' 40)'"}'
    done; echo 42 >answer.txt`;
}

/** By llama.cpp's own counter, so the node's probes are in it. */
async function countEvaluated(
  farm: LocalFarm,
  overlap: number,
  engine: object,
  spec: object,
): Promise<number> {
  await farm.up({ overlap, engines: { llama: engine } });
  const { id, spans } = await runTrials(farm, spec);
  if (overlap > 1 && spans.every(({ startMs, endMs, wallMs }) => endMs - startMs === wallMs))
    throw new Error('No attempt waited for a turn');
  const settings = JSON.parse((await artifactOf(farm, id, 'settings.json')).text) as {
    engine: { argv: string[] };
  };
  const { argv } = settings.engine;
  const metrics = await fetch(`http://127.0.0.1:${argv[argv.indexOf('--port') + 1]}/metrics`);
  const tokens = Number(/^llamacpp:prompt_tokens_total (\S+)/m.exec(await metrics.text())?.[1]);
  await farm.succeed('down');
  return tokens;
}

export const overlapCache: Row = (sized) =>
  withFarm(async (farm) => {
    const program = join(await condaEnvironment(LLAMA_CPP, cacheFolder(), quietly), 'bin/llama-server');
    const file = join(farm.folder, 'random.gguf');
    await writeRandomGguf(file);
    const engine = { kind: 'llama.cpp', program, args: ['--metrics', '-t', 1] };
    const agents = Object.entries(PATHS).map(
      ([name, path]) =>
        [name, { kind: 'command', command: ['sh', '-c', writeAgent(path, sized(TURNS, 2))] }] as const,
    );
    const spec = specOf(sized(TASKS), {
      models: { m: { engine: 'llama', id: file, context: 2048, maxOutput: 1, offload: 'none' } },
      agents: Object.fromEntries(agents),
      preflight: NO_PREFLIGHT,
    });
    const alone = await countEvaluated(farm, 1, engine, spec);
    const overlapped = await countEvaluated(farm, OVERLAP, engine, spec);
    return [
      {
        what: `Prompt tokens that llama.cpp evaluates with overlap ${OVERLAP}, ${counted(overlapped)}, against the same trials alone, ${counted(alone)}`,
        value: overlapped / alone,
        atMost: 1.05,
      },
    ];
  });
