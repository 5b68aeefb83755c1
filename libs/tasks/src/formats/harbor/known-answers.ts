import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import {
  type Grading,
  headlineOf,
  type Rewards,
  type RewardScale,
  rewardScaleSchema,
  type StepVerdict,
  type TaskCheck,
  type Verdict,
} from '#libs/core/protocol';
import {
  cacheFolder,
  withScratchFolder,
  readJson,
  singleFlight,
  readTail,
  writeJsonDurably,
} from '#libs/host/system';
import { filesAs } from '#libs/tasks/task';
import type { TaskJob } from '../format.js';
import { gradingOf } from './grade.js';
import type { HarborSpec } from './spec.js';
import { HarborTrial } from './trial.js';

const SOLVE_MS = 3_600_000;

type Outcome = Omit<Verdict, 'isTaskBroken'> & { said: string };

/** What Harbor's `oracle` and `nop` agents would get. */
function runWith(answer: 'reference' | 'nothing', options: TaskJob): Promise<Outcome> {
  return withScratchFolder(options.folder, async (folder) => {
    const logFile = (name: string): string => join(folder, name.replace(/^verifier.*/, 'verifier.log'));
    const trial = await HarborTrial.open({
      ...options,
      folder: join(folder, 'trial'),
      memoryBytes: 0,
      logFile,
    });
    try {
      for (const step of trial.spec.steps) {
        if (!(await trial.enter(step, answer === 'reference'))) break;
        const solving = { ...step.agent, env: trial.solutionEnv, wallMs: step.agent.timeoutMs ?? SOLVE_MS };
        if (answer === 'reference') await trial.environment.script('/solution/solve.sh', solving);
        if (!(await trial.verify(step))) break;
      }
      return { ...trial.verdict, said: await readTail(logFile('verifier'), 300) };
    } finally {
      await trial.close();
    }
  });
}

function errorIn({ steps }: Pick<Verdict, 'steps'>): string | undefined {
  return steps.find(({ error }) => error)?.error?.message;
}

function hasReference({ task }: TaskJob): boolean {
  return filesAs(task, 'solution').size > 0;
}

/** Whether a verifier that gave no result is the task's fault, and not that of the agent's work. With no reference, it may be. */
async function isTaskBroken(options: TaskJob): Promise<boolean> {
  return !hasReference(options) || errorIn(await runWith('reference', options)) !== undefined;
}

export async function blameErrors(
  verdict: Omit<Verdict, 'isTaskBroken'>,
  options: TaskJob,
): Promise<Verdict> {
  return { ...verdict, isTaskBroken: errorIn(verdict) !== undefined && (await isTaskBroken(options)) };
}

/** The numbers that are the same in both. */
function steadyPart(first: Rewards | null, second: Rewards | null | undefined): Rewards | null {
  return first && Object.fromEntries(Object.entries(first).filter(([key, value]) => second?.[key] === value));
}

/** Where one number is the result, the reference shows the scale. Among several, it takes two more runs to see which count. */
async function scalesFrom({ steps }: Outcome, options: TaskJob, untouched?: Outcome): Promise<RewardScale[]> {
  const isPlain = (step: StepVerdict): boolean => step.rewards === null || headlineOf(step) !== undefined;
  const isAllPlain = steps.every(isPlain);
  const again = isAllPlain ? null : await runWith('reference', options);
  const before = isAllPlain ? null : (untouched ?? (await runWith('nothing', options)));
  return steps.map((step, index) => ({
    reference: {
      rewards: isPlain(step) ? step.rewards : steadyPart(step.rewards, again?.steps[index]?.rewards),
      scalar: step.scalar,
    },
    untouched: before?.steps[index]?.rewards ?? null,
  }));
}

function gradeWith(outcome: Outcome, { task }: TaskJob, scales: RewardScale[]): Grading {
  const { strategy } = task.details as HarborSpec;
  return gradingOf({ ...outcome, isTaskBroken: false }, { strategy, scales });
}

function scalesFile({ task, inImage }: TaskJob): string {
  return join(cacheFolder(), 'rewards', `${task.hash}-${inImage ? 'image' : 'host'}.json`);
}

/** A reference can take an hour, so what it earns is kept. What made it fail may be mended, so that is not. */
async function runReference(
  options: TaskJob,
  untouched?: Outcome,
): Promise<{ reference: Outcome; scales: RewardScale[] }> {
  const reference = await runWith('reference', options);
  const scales = await scalesFrom(reference, options, untouched);
  if (gradeWith(reference, options, scales).grade === 'PASS') {
    await mkdir(dirname(scalesFile(options)), { recursive: true });
    await writeJsonDurably(scalesFile(options), scales);
  }
  return { reference, scales };
}

const once = singleFlight<RewardScale[]>();

function scalesOf(options: TaskJob): Promise<RewardScale[]> {
  const file = scalesFile(options);
  return once(
    file,
    async () => (await readJson(file, z.array(rewardScaleSchema))) ?? (await runReference(options)).scales,
  );
}

/** Asks the reference what a full reward is, unless the verdict falls short on every scale. */
export async function gradeHarborVerdict(verdict: Verdict, options: TaskJob): Promise<Grading> {
  const { strategy } = options.task.details as HarborSpec;
  const mayBeFull = verdict.steps.some((step) => step.rewards !== null && (headlineOf(step) ?? 1) >= 1);
  const scales = mayBeFull && hasReference(options) ? await scalesOf(options) : [];
  return gradingOf(verdict, { strategy, scales });
}

export async function checkHarborTask(options: TaskJob): Promise<TaskCheck> {
  const untouched = await runWith('nothing', options);
  const { reference, scales } = hasReference(options)
    ? await runReference(options, untouched)
    : { reference: null, scales: [] };
  const shortfall = (outcome: Outcome): string | null => {
    const { checks } = gradeWith(outcome, options, scales);
    const reason = checks[0]?.reason?.replace(/\.$/, '');
    return reason ? `${reason}. The verifier's output ends: ${outcome.said}` : null;
  };
  const { grade } = gradeWith(untouched, options, scales);
  return {
    steps: [
      {
        claim: 'the untouched environment fails',
        problem: grade === 'PASS' ? 'it gets the full reward, so doing nothing would be accepted' : null,
      },
      reference
        ? { claim: 'the reference gets the full reward', problem: shortfall(reference) }
        : {
            claim: 'the verifier gives a reward on a known scale',
            problem: errorIn(untouched) || grade === 'ERROR' ? shortfall(untouched) : null,
          },
    ],
  };
}
