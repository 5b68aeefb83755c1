import type { SavedContainer, Verdict } from '#libs/core/protocol';
import { hashOf } from '#libs/core/spec';
import { hashTree, overlay, subtree } from '#libs/host/tree';
import { filesAs, type Task } from '#libs/tasks/task';
import type { HarborSpec } from './spec.js';

export interface StoredAttempt {
  /** The version that the agent worked on. */
  given: Task;
  /** The version to grade by. */
  task: Task;
  /** Null if the node died before the verifier had ended. */
  live: Verdict | null;
  /** Null from Trialfarm 0.1.0. */
  saved: SavedContainer | null;
}

export type GradeSource =
  | { kind: 'live'; verdict: Verdict }
  | { kind: 'saved'; saved: SavedContainer }
  | { kind: 'none'; cause: string };

function hashEnvironment(task: Task): string {
  const { environment, steps } = task.details as HarborSpec;
  const { image, workdir, env } = environment;
  return hashOf([image, workdir, env, steps.map(({ name }) => name), hashTree(filesAs(task, 'given'))]);
}

function hashVerifiers({ details, files }: Task): string[] {
  return (details as HarborSpec).steps.map(({ prefix, verifier, collect, artifacts, minReward }) => {
    const tests = overlay(subtree(files, 'tests'), subtree(files, `${prefix}tests`));
    return hashOf([verifier, collect, artifacts, minReward, hashTree(tests)]);
  });
}

/** What an attempt's grade can come from. The live verdict stands wherever it can. */
export function chooseSource({ given, task, live, saved }: StoredAttempt): GradeSource {
  const none = (cause: string): GradeSource => ({ kind: 'none', cause });
  if (hashEnvironment(given) !== hashEnvironment(task))
    return none('The new version has another environment or other steps than the agent had.');
  const before = hashVerifiers(given);
  const isChanged = hashVerifiers(task).map((hash, index) => hash !== before[index]);
  if (!saved) {
    if (!live) return none('The verifier did not run.');
    return isChanged.slice(0, live.steps.length).includes(true)
      ? none('The attempt is from Trialfarm 0.1.0, which did not save its container for a new verifier.')
      : { kind: 'live', verdict: live };
  }
  const open = saved.steps.length;
  if (isChanged.slice(0, open).includes(true))
    return none(
      "The new version changes an earlier step's verifier, and the container was not saved at that step.",
    );
  if (live && !(saved.isStepOpen && isChanged[open])) {
    // A verifier that gave no grade, as for want of a network, may give one now.
    const mayRecover = live.isTaskBroken && Boolean(live.steps[open]?.error) && saved.unsaved === null;
    if (!mayRecover) return { kind: 'live', verdict: live };
  }
  return saved.unsaved === null
    ? { kind: 'saved', saved }
    : none(`The verifier cannot run again, since the container could not be saved: ${saved.unsaved}.`);
}
