// What most rows share: a farm, a scripted model, and light trials.

import { spawn } from 'node:child_process';
import { chmod } from 'node:fs/promises';
import getPort from 'get-port';
import { sumOf } from '#libs/core/collections';
import { builtFile } from '#libs/host/system';
import { type Files, LocalFarm, until } from '#rig';
import { type Figure, findStretches, quotients } from './figure.js';

export const PROMPT = 'Answer slowly.';
export const CHECK = 'cmp answer.txt expected.txt';
const REQUEST = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: PROMPT }] });
/** Asks the model once, and solves the task. */
export const AGENT = `curl -sSf "$OPENAI_BASE_URL/chat/completions" -d '${REQUEST}' >/dev/null && echo 42 >answer.txt`;

export const NO_PREFLIGHT = { agents: 'skip', tasks: 'skip' };
export const STRETCHES = 6;
const POLL_MS = 5000;

export interface Span {
  node: string;
  startMs: number;
  endMs: number;
  wallMs: number;
}

export function taskOf(index: number): { name: string; files: Files } {
  return {
    name: `t${index}`,
    files: {
      'task.yaml': `checks: [{ name: answer, run: ${CHECK} }]`,
      'prompt.md': `Task ${index}`,
      'repo/answer.txt': '0\n',
      'hidden/expected.txt': '42\n',
      'solution/answer.txt': '42\n',
    },
  };
}

export function specOf(tasks: number, more: object = {}): object {
  return {
    name: 'bench',
    tasks: Array.from({ length: tasks }, (_, index) => taskOf(index)),
    models: { m: { engine: 'scripted', id: 'm' } },
    agents: { light: { kind: 'command', command: ['sh', '-c', AGENT] } },
    minContext: 0,
    ...more,
  };
}

/** Only the agent's prompt gets this reply, so that the farm's own probes are answered at once. */
export function scriptOf(reply: object): string {
  return JSON.stringify({
    conversations: [{ when: PROMPT, replies: [reply] }, { replies: [{ text: 'OK' }] }],
  });
}

export async function withFarm<T>(use: (farm: LocalFarm) => Promise<T>): Promise<T> {
  const farm = new LocalFarm();
  // Under root, a closed folder costs each sandbox some mounts, which other users do not pay.
  await chmod(farm.folder, 0o711);
  return use(farm).finally(() => farm.destroy());
}

/** Lends a farm whose one node uses a scripted server that others can reach too, at `url`. */
export function withModel<T>(
  reply: object,
  tokensPerSecond: number,
  use: (farm: LocalFarm, url: string) => Promise<T>,
): Promise<T> {
  return withFarm(async (farm) => {
    farm.write({ 'm.yaml': scriptOf(reply) });
    const options = { scriptFile: 'm.yaml', port: await getPort(), loadMs: 0, tokensPerSecond };
    const argv = [builtFile('libs/engines/src/drivers/scripted-main.js'), JSON.stringify(options)];
    const server = spawn(process.execPath, argv, { cwd: farm.folder, stdio: 'ignore' });
    const url = `http://127.0.0.1:${options.port}/v1`;
    try {
      await until('the scripted model answers', () => fetch(`${url}/models`));
      await farm.up({ engines: { scripted: { kind: 'openai', url } } });
      return await use(farm, url);
    } finally {
      server.kill();
    }
  });
}

/** When each agent ran, by its end. Fails unless every trial was accepted at its first attempt. */
export async function findSpans(farm: LocalFarm, id: string): Promise<Span[]> {
  const { counts } = await farm.experiment<{ counts: { planned: number; accepted: number } }>(id);
  const spans = await farm.sql<Span>(
    `SELECT a.node, "wallMs", extract(epoch FROM "startedAt")::float * 1000 AS "startMs", extract(epoch FROM "endedAt")::float * 1000 AS "endMs"
    FROM "AttemptEnd" JOIN "Attempt" a ON a.id = "attemptId" JOIN "Trial" t ON t.id = "trialId"
    WHERE "experimentId" = $1 ORDER BY "endedAt"`,
    [id],
  );
  if (counts.accepted === counts.planned && spans.length === counts.planned) return spans;
  throw new Error(`${spans.length} attempts gave ${JSON.stringify(counts)}`);
}

export function sumOwnMs(spans: Span[]): number {
  return sumOf(spans, ({ startMs, endMs }) => endMs - startMs);
}

/** From the first start to the last end, against the agents' own times. */
export function measureSlotUse(spans: Span[]): Pick<Figure, 'value' | 'spread'> {
  const firstMs = spans[0]?.startMs ?? NaN;
  const elapsed = [firstMs, ...spans.map(({ endMs }) => endMs)];
  const own = [0, ...spans.map((_, index) => sumOwnMs(spans.slice(0, index + 1)))];
  return {
    value: ((elapsed.at(-1) ?? NaN) - firstMs) / sumOwnMs(spans),
    spread: quotients(findStretches(elapsed, STRETCHES), findStretches(own, STRETCHES)),
  };
}

/** As a user would: a folder of tasks, and preflight. Gives the experiment's id. */
export async function submitFolder(farm: LocalFarm, pattern: string, more: object): Promise<string> {
  farm.write({ 'spec.yaml': JSON.stringify(specOf(0, { tasks: [pattern], ...more })) });
  return (await farm.succeed('submit', 'spec.yaml')).trim();
}

/** It seldom asks, since that takes the processor from the farm. `look` is called each time. */
export async function finish(farm: LocalFarm, id: string, look?: () => void): Promise<void> {
  const isFinished = async (): Promise<boolean> => {
    look?.();
    return (await farm.experiment<{ finished: boolean }>(id, 'finished')).finished;
  };
  await until(`${id} is finished`, isFinished, Infinity, POLL_MS);
}

export async function runTrials(farm: LocalFarm, spec: object): Promise<{ id: string; spans: Span[] }> {
  const id = await farm.submit(spec);
  await finish(farm, id);
  return { id, spans: await findSpans(farm, id) };
}

/** Of an experiment's first trial. */
export async function artifactOf(
  farm: LocalFarm,
  id: string,
  name: string,
): Promise<{ sha256: string; text: string }> {
  type Artifact = Record<'name' | 'sha256' | 'url', string>;
  const { trials } = await farm.experiment<{
    trials: { nodes: { attempts: { artifacts: Artifact[] }[] }[] };
  }>(id, 'trials(first: 1) { nodes { attempts { artifacts { name sha256 url } } } }');
  const artifact = trials.nodes[0]?.attempts[0]?.artifacts.find((one) => one.name === name);
  if (!artifact) throw new Error(`${id} has no ${name}`);
  return { sha256: artifact.sha256, text: await (await fetch(artifact.url)).text() };
}
