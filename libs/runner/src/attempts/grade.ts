import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDamage } from '#libs/client/http';
import { checkTask, findFormat, isKnownSound } from '#libs/tasks/formats';
import { buildGrading, fitGraded, withholdCheck, withholdGraded } from '#libs/tasks/grading';
import { jsonText } from '#libs/core/collections';
import {
  ARTIFACT,
  type GradedAttempt,
  splitTestResults,
  type TaskCheck,
  type TaskRef,
} from '#libs/core/protocol';
import { withScratchFolder } from '#libs/host/system';
import { type Task, TaskUnavailableError } from '#libs/tasks/task';
import type { NodeParts } from './node-context.js';
import { StoredEvidence } from './stored-evidence.js';
import { withholdingErrors } from './withhold.js';

function gradingFolder({ folder }: NodeParts<'folder'>): string {
  return join(folder, 'temporary/grading');
}

/** Grades the stored evidence, never the live workspace, so that any node gives the same grade at any time. */
export async function gradeStoredAttempt(
  context: NodeParts<'folder' | 'api' | 'tasks' | 'provider' | 'grader'>,
  attemptId: string,
  revision: number,
): Promise<GradedAttempt> {
  const { api, tasks, grader } = context;
  const order = await api.gradingOrder(attemptId, revision);
  const provider = context.provider.forTask(order.task);
  const { sealed, inImage } = order.task;
  const grade = (task: Task, given: Task): Promise<GradedAttempt> =>
    withScratchFolder(gradingFolder(context), async (scratch) => {
      const evidence = new StoredEvidence(api, attemptId, order.evidence, scratch);
      const job = { ...order, provider, grader, task, given, inImage, evidence, folder: scratch };
      const graded = await findFormat(task)
        .grade(job)
        .catch((error: unknown) => {
          if (!(error instanceof TaskUnavailableError)) throw error;
          return { grading: buildGrading([], error.message), outputs: {} };
        });
      const { grading, outputs } = fitGraded(sealed ? withholdGraded(task, graded) : graded);
      const { bare, results } = splitTestResults(grading);
      if (results.length > 0)
        await writeFile((outputs[ARTIFACT.tests] = join(scratch, 'tests.json')), jsonText(results));
      return { grading: bare, artifacts: await api.upload(outputs, sealed) };
    });
  const work = tasks.withTask(order.task, (task) =>
    order.given.hash === task.hash
      ? grade(task, task)
      : tasks.withTask(order.given, (given) => grade(task, given)),
  );
  return withholdingErrors(order.task, work);
}

export async function checkStoredTask(
  context: NodeParts<'home' | 'folder' | 'tasks' | 'provider'>,
  ref: TaskRef,
): Promise<TaskCheck> {
  const startedMs = performance.now();
  const provider = context.provider.forTask(ref);
  const work = context.tasks.withTask(ref, (task) =>
    withScratchFolder(gradingFolder(context), async (folder): Promise<TaskCheck> => {
      const job = { provider, task, inImage: ref.inImage, folder };
      if (await isKnownSound(context.home, job)) return { steps: [] };
      const checked = await checkTask(job);
      return {
        ...(ref.sealed ? withholdCheck(checked) : checked),
        tookMs: Math.round(performance.now() - startedMs),
      };
    }),
  );
  return withholdingErrors(ref, work).catch((error: unknown) => {
    if (!isDamage(error)) throw error;
    return { steps: [{ claim: 'the farm has its files', problem: error.message }] };
  });
}
