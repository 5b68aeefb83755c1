import { join } from 'node:path';
import { isFullReward, type TaskCheck, type Verdict } from '#libs/protocol';
import type { Provider } from '#libs/provision';
import { inRoom, tailOf } from '#libs/system';
import { filesAs, type Task } from '#libs/tasks';
import { HarborTrial } from './trial.js';

const SOLVE_MS = 3_600_000;

export interface KnownAnswerOptions {
  provider: Provider;
  task: Task;
  inImage: boolean;
  folder: string;
}

type Outcome = Omit<Verdict, 'isTaskBroken'> & { said: string };

/** What Harbor's `oracle` and `nop` agents would get. */
function runWith(answer: 'reference' | 'nothing', options: KnownAnswerOptions): Promise<Outcome> {
  return inRoom(options.folder, async (folder) => {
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
      return { ...trial.verdict, said: await tailOf(logFile('verifier'), 300) };
    } finally {
      await trial.close();
    }
  });
}

function errorIn({ steps }: Pick<Verdict, 'steps'>): string | undefined {
  return steps.find(({ error }) => error)?.error?.message;
}

/** Whether a verifier that gave no result is the task's fault, and not that of the agent's work. With no reference, it may be. */
export async function isTaskBroken(options: KnownAnswerOptions): Promise<boolean> {
  return (
    filesAs(options.task, 'solution').size === 0 || errorIn(await runWith('reference', options)) !== undefined
  );
}

export async function checkHarborTask(options: KnownAnswerOptions): Promise<TaskCheck> {
  const untouched = await runWith('nothing', options);
  const reference = filesAs(options.task, 'solution').size > 0 ? await runWith('reference', options) : null;
  const shortfall = (outcome: Outcome): string =>
    `${errorIn(outcome) ?? `its rewards are ${JSON.stringify(outcome.rewards)}.`} The verifier's output ends: ${outcome.said}`;
  const isFull = ({ rewards, skipped }: Outcome): boolean => skipped.length === 0 && isFullReward(rewards);
  return {
    steps: [
      {
        claim: 'the untouched environment fails',
        problem: isFull(untouched) ? 'it gets the full reward, so doing nothing would be accepted' : null,
      },
      reference
        ? {
            claim: 'the reference gets the full reward',
            problem: isFull(reference) && !errorIn(reference) ? null : shortfall(reference),
          }
        : { claim: 'the verifier gives a reward', problem: errorIn(untouched) ? shortfall(untouched) : null },
    ],
  };
}
