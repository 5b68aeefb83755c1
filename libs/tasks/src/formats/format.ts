import type { z } from 'zod';
import type { AttemptOrder, GradingOrder, TaskCheck } from '#libs/core/protocol';
import type { TaskKind } from '#libs/core/spec';
import type { Tree } from '#libs/host/tree';
import type { Sandbox } from '#libs/sandbox';
import type { Compared } from '#libs/tasks/diffs';
import type { Graded, Grader } from '#libs/tasks/grading';
import type { Provider } from '#libs/tasks/provision';
import type { Task } from '#libs/tasks/task';
import type { TaskEnvironment } from './environment.js';

export const ENVIRONMENT_CLAIM = 'its environment can be made';

export interface ReadOptions {
  /** In place of the folder's own, as the default name. */
  name?: string;
  /** The folder is the user's, so a commit that it names is fetched. In a stored task, that is `repo/`. */
  fetches?: boolean;
  /** With `fetches`: the commit is not fetched yet, so the task is good only for its name and its keys. */
  defersFetch?: boolean;
  /** The hash under which the farm holds it. */
  storedAs?: string;
}

export type TaskContent = Omit<Task, 'name'> & { name?: string };

/** A task on a node. `folder` is empty, and the caller's to remove. */
export interface TaskJob {
  provider: Provider;
  task: Task;
  inImage: boolean;
  folder: string;
}

/** One attempt's stored artifacts, by name. One that it lacks is empty, or null. */
export interface Evidence {
  json<Value>(name: string, schema: z.ZodType<Value>): Promise<Value | null>;
  text(name: string): Promise<string>;
  tree(name: string): Promise<Tree>;
  /** Gives its file on this node. */
  fetch(name: string): Promise<string | null>;
}

/** Its `task` is the version to grade by. */
export interface GradeJob extends TaskJob, Pick<GradingOrder, 'hasFeedback' | 'evaluation'> {
  /** The version that the agent worked on. */
  given: Task;
  evidence: Evidence;
  grader: Grader;
}

export interface SaveJob extends Pick<TaskJob, 'provider' | 'folder'> {
  /** Where the workspace is copied before and after the work, for the diff. */
  copies: Record<'before' | 'after', string>;
  /** The most that a copy may hold now. */
  maxCopyBytes: () => Promise<number>;
  /** The file that is stored as the artifact of this name. */
  artifactFile: (name: string) => string;
}

export interface PrepareJob extends TaskJob, SaveJob, Pick<AttemptOrder, 'agent' | 'limits'> {
  /** What the agent must see: for each path inside, the path on the node. */
  readOnly: Record<string, string>;
  shutdown: AbortSignal;
}

export interface CaptureJob extends Pick<PrepareJob, 'folder' | 'artifactFile'> {
  sandbox: Sandbox;
  compared: Compared;
}

/**
 * All that the farm does with tasks of one format. What its kinds can and cannot do is in `capabilitiesOf`.
 * The command line and the API only read tasks, so a format imports its other parts when they are called.
 */
export interface TaskFormat {
  /** Its kinds of task. Each has the shell script that gives the reference's answer, whose files lie in a folder. */
  kinds: Partial<Record<TaskKind, (solution: string) => string>>;
  /** Absent for a format whose tasks are written as task.yaml. `file` marks a folder as this format's. */
  reader?: {
    file: string;
    read(folder: string, shownAs: string, options: ReadOptions): Promise<TaskContent>;
  };
  /** Tries the task with answers whose grades are known. */
  check(job: TaskJob): Promise<TaskCheck>;
  /** Absent if the agent works in the node's own sandbox, on a copy of the task's repo/. */
  prepare?: (job: PrepareJob) => Promise<TaskEnvironment>;
  /** Finishes a verifier's `save` after the node has died, and answers as that does. */
  resumeSaving?(job: SaveJob): Promise<string | null>;
  /** Saves evidence besides the usual, once the agent has ended. */
  capture?(job: CaptureJob): Promise<void>;
  grade(job: GradeJob): Promise<Graded>;
}
