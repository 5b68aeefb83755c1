import type { Feedback, Round } from '#libs/core/protocol';
import type { Command, DiskBase, SandboxExit } from '#libs/sandbox';
import type { AgentSpec } from '#libs/core/spec';
import type { Stage } from '#libs/tasks/task';

export interface EnvironmentStage extends Pick<Stage, 'prompt' | 'before'> {
  hosts: string[];
  /** The task's own limit, which holds besides the arm's. */
  wallMs: number | null;
}

/** Grades the work where the agent left it. It needs no model. Its methods are called in this order. */
export interface LiveVerifier {
  /** Makes the work outlast the node's process, at once. */
  hold(isGraded: boolean): Promise<void>;
  /** Copies the work into the evidence. Gives why it could not be graded from there, or null if it could. */
  save(): Promise<string | null>;
  /** Writes the verdict, unless the node shuts down first. */
  run(): Promise<void>;
}

/** Where one attempt's agent works. Nothing of the agent runs while any method but `run` does, except in a Harbor task's image. */
export interface TaskEnvironment {
  agent: AgentSpec;
  stages: EnvironmentStage[];
  imageId: string | null;
  packages: string[];
  /** Where the workspace lies, seen from inside. */
  workdir: string;
  /** Gives all its rounds one disk limit. */
  diskBase?: DiskBase | null;
  /** In place of the variant's. */
  feedback?: { turns: number; promptFor(failed: string[]): string };
  run(stage: number, command: Command): Promise<SandboxExit>;
  /** The checks that this round's work fails. */
  failedChecks(round: Round): Promise<Feedback>;
  /** Saves a round's work, since another will follow. */
  keep(round: Round): Promise<void>;
  /** Goes on to the stage after this round's. False if the task ends here. */
  advance(round: Round): Promise<boolean>;
  verifier?: LiveVerifier;
  close?(): Promise<void>;
}
