// The same trials under other harnesses, by default one at a time. Each has run once before it is timed, so its caches are warm.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'tinyglobby';
import { exec } from '#libs/host/system';
import { BASE_IMAGE, harborVariables, type LocalFarm, findPodman, pythonWith } from '#rig';
import { AGENT, CHECK } from './trials.js';

const INSPECT = 'inspect-ai==0.3.298';

export interface Course {
  submittedMs: number;
  /** Of each trial that passed, in order. */
  endsMs: number[];
  resultMs: number;
}

type Peer<Result = Course> = (trials: number, atOnce?: number) => Promise<Result>;

async function warmedUp(
  run: (trials: number, atOnce: number) => Promise<() => Promise<number[]>>,
): Promise<Peer> {
  const timed: Peer = async (trials, atOnce = 1) => {
    const submittedMs = Date.now();
    const readEnds = await run(trials, atOnce);
    const resultMs = Date.now();
    const endsMs = await readEnds();
    if (endsMs.length !== trials) throw new Error(`The peer passed ${endsMs.length} of ${trials} trials`);
    return { submittedMs, endsMs: endsMs.sort((a, b) => a - b), resultMs };
  };
  await timed(1);
  return timed;
}

function writeInspectTask(agent: string): string {
  return `
import time
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def light():
    async def solve(state, generate):
        state.store.set("started", time.time() * 1000)
        await sandbox().exec(["sh", "-c", ${JSON.stringify(agent)}])
        state.store.set("ended", time.time() * 1000)
        return state
    return solve

@scorer(metrics=[accuracy()])
def answer():
    async def score(state, target):
        await sandbox().write_file("expected.txt", "42\\n")
        passed = (await sandbox().exec(["sh", "-c", ${JSON.stringify(CHECK)}])).success
        if passed:
            with open("ends", "a") as ends:
                print(state.store.get("started"), state.store.get("ended"), file=ends)
        return Score(value=int(passed))
    return score

@task
def bench():
    open("ends", "w").close()
    return Task([Sample("Task", files={"answer.txt": "0\\n"})], solver=light(), scorer=answer(), sandbox="local")
`;
}

export async function prepareInspect(
  farm: LocalFarm,
  url: string,
  agent: string = AGENT,
): Promise<Peer<Course & { wallsMs: number[] }>> {
  const program = join(await pythonWith([INSPECT]), 'bin/inspect');
  farm.write({ 'bench.py': writeInspectTask(agent) });
  const readSpans = async (): Promise<number[][]> =>
    (await readFile(join(farm.folder, 'ends'), 'utf8'))
      .split('\n')
      .filter(Boolean)
      .map((line) => line.split(' ').map(Number));
  const peer = await warmedUp(async (trials, atOnce) => {
    const options = [
      '--model',
      'none',
      '--max-samples',
      String(atOnce),
      '--display',
      'none',
      '--epochs',
      String(trials),
    ];
    const env = {
      ...farm.env,
      OPENAI_BASE_URL: url,
      XDG_DATA_HOME: farm.folder,
      XDG_CACHE_HOME: farm.folder,
    };
    await exec(program, ['eval', 'bench.py', ...options], { cwd: farm.folder, env });
    return async (): Promise<number[]> => (await readSpans()).map(([, endMs = NaN]) => endMs);
  });
  return async (trials, atOnce) => ({
    ...(await peer(trials, atOnce)),
    wallsMs: (await readSpans()).map(([startMs = NaN, endMs = NaN]) => endMs - startMs),
  });
}

/** Its container has no network here, so its agent sleeps in place of asking the model. */
export async function prepareHarbor(farm: LocalFarm, seconds: number): Promise<Peer> {
  const { env: podman } = await findPodman(join(farm.folder, 'podman'));
  const env = { ...farm.env, ...podman, ...(await harborVariables(podman.TRIALFARM_CONTAINER_BIN)) };
  const files = {
    'task.toml': '[environment]\n',
    'instruction.md': 'Task\n',
    'environment/Dockerfile': `FROM ${BASE_IMAGE}\nWORKDIR /app\nRUN echo 0 >answer.txt\n`,
    'solution/solve.sh': `#!/bin/bash\nsleep ${seconds} && echo 42 >answer.txt\n`,
    'tests/test.sh': '#!/bin/bash\ngrep -cx 42 /app/answer.txt >/logs/verifier/reward.txt\n',
  };
  farm.writeTask('harbor-task', { files });
  return warmedUp(async (trials) => {
    const job = [
      '-p',
      'harbor-task',
      '-a',
      'oracle',
      '-e',
      'podman',
      '-o',
      'jobs',
      '--job-name',
      `of-${trials}`,
    ];
    const options = ['-n', '1', '-k', String(trials), '-y', '--no-delete'];
    await exec('harbor', ['run', ...job, ...options], { cwd: farm.folder, env });
    return async () => {
      const paths = await glob(`jobs/of-${trials}/*/result.json`, { cwd: farm.folder, absolute: true });
      const texts = await Promise.all(paths.map((path) => readFile(path, 'utf8')));
      return texts.flatMap((text) => {
        const result = JSON.parse(text) as {
          agent_execution: { finished_at: string };
          verifier_result?: { rewards: { reward: number } };
        };
        return result.verifier_result?.rewards.reward === 1
          ? Date.parse(result.agent_execution.finished_at)
          : [];
      });
    };
  });
}
