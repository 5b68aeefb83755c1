// Grades a stored attempt: by the verdict of its live container if that serves, and otherwise by a verifier that runs
// in a container rebuilt from the saved files.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  ARTIFACT,
  type Grading,
  type SavedContainer,
  savedContainerSchema,
  type Verdict,
  verdictSchema,
} from '#libs/core/protocol';
import { SandboxError } from '#libs/sandbox';
import { makeStateFolder } from '#libs/host/system';
import { buildGrading, type Graded } from '#libs/tasks/grading';
import { type Task, TaskUnavailableError } from '#libs/tasks/task';
import type { GradeJob, TaskJob } from '../format.js';
import { blameErrors, gradeHarborVerdict } from './known-answers.js';
import { verdictOf } from './rewards.js';
import type { HarborSpec, HarborStep } from './spec.js';
import { HarborTrial } from './trial.js';
import { chooseSource } from './versions.js';

/** Its reference shows the scale. */
function knownAnswersOf({ provider, inImage, folder }: GradeJob, task: Task): TaskJob {
  return { provider, task, inImage, folder: join(folder, 'reference') };
}

function refuse(cause: string): Graded {
  return { grading: buildGrading([], `${cause} Run the trial again, with \`amend rerun\`.`), outputs: {} };
}

async function replay(job: GradeJob, task: Task, saved: SavedContainer, changes: string): Promise<Graded> {
  const folder = join(job.folder, task.hash);
  const log = join(folder, 'verifier.log');
  const logFile = (name: string): string => (name.startsWith('verifier') ? log : join(folder, name));
  await makeStateFolder(folder);
  const options = { ...knownAnswersOf(job, task), folder, memoryBytes: saved.memoryBytes, logFile };
  const trial = await HarborTrial.rebuild(options, changes, saved.steps).catch((error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
    throw new TaskUnavailableError(`The agent's container could not be rebuilt: ${error.message}`);
  });
  await trial.verify(trial.spec.steps[saved.steps.length] as HarborStep).finally(() => trial.close());
  const known = knownAnswersOf(job, task);
  const grading = await gradeHarborVerdict(await blameErrors(trial.verdict, known), known);
  const replayed = trial.environment.place.imageId === saved.imageId ? 'SAME_IMAGE' : 'OTHER_IMAGE';
  return {
    grading: {
      ...grading,
      checks: grading.checks.map((check, index) => (index === 0 ? { ...check, replayed } : check)),
    },
    outputs: existsSync(log) ? { 'checks/reward/stdout.log': log } : {},
  };
}

export async function gradeHarborAttempt(job: GradeJob): Promise<Graded> {
  const { task, given, evidence } = job;
  const live = await evidence.json(ARTIFACT.verdict, verdictSchema);
  const saved = await evidence.json(ARTIFACT.container, savedContainerSchema);
  const gradeBy = (verdict: Verdict, version: Task): Promise<Grading> =>
    gradeHarborVerdict(verdict, knownAnswersOf(job, version));
  const source = chooseSource({ given, task, live, saved });
  if (source.kind === 'none') return refuse(source.cause);
  if (source.kind === 'live') return { grading: await gradeBy(source.verdict, task), outputs: {} };
  if (!source.saved.isStepOpen) {
    const verdict = verdictOf(task.details as HarborSpec, source.saved.steps);
    return {
      grading: await gradeBy(await blameErrors(verdict, knownAnswersOf(job, task)), task),
      outputs: {},
    };
  }

  const changes = await evidence.fetch(ARTIFACT.containerFiles);
  if (!changes) return refuse("The container's files are not among the evidence.");
  const graded = await replay(job, task, source.saved, changes);
  const before = live ? (await gradeBy(live, given)).grade : 'ERROR';
  if (before === 'ERROR' || before === graded.grading.grade || given.hash === task.hash) return graded;
  // The change may come from the rebuilding, and not from the new verifier. The old verifier tells.
  const { grade } = (await replay(job, given, source.saved, changes)).grading;
  if (grade === before) return graded;
  return refuse(
    `The verifier that gave ${before} in the agent's container gives ${grade} in the rebuilt one. So it depends on more than the saved files, or on chance.`,
  );
}
