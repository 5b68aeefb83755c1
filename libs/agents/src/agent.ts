import type { Progress } from '#libs/programs';
import type { AgentSpec } from '#libs/spec';

export interface InstallContext {
  cache: string;
  progress: Progress;
}

/** Where an agent that `needsSolution` finds the task's solution/. */
export const SOLUTION_FOLDER = '/opt/solution';

/** The model as the agent should see it. */
export interface AgentModel {
  id: string;
  baseUrl: string;
  context: number | null;
  maxOutput: number | null;
  /** Served at the same address. */
  auxiliaryId: string | null;
}

export interface AgentCommand {
  argv: string[];
  env: Record<string, string>;
  /** Texts that it reads, by their path inside. */
  files?: Record<string, string>;
}

/** Every agent starts in the repository's root, with the prompt on standard input. */
export interface Agent<Spec extends AgentSpec = AgentSpec> {
  needsSolution?: true;
  /** Gets what the agent needs, before its clock starts: the host's path for each path inside. */
  install?(spec: Spec, context: InstallContext): Promise<Record<string, string>>;
  command(spec: Spec, model: AgentModel): AgentCommand;
  /** The size in tokens at which it compacts its conversation, if that is known. */
  compactsAt?(model: AgentModel): number | null;
}

export type AgentOf<Kind extends AgentSpec['kind']> = Agent<Extract<AgentSpec, { kind: Kind }>>;

/** The agent cannot be had, and trying again will not help. */
export class AgentUnavailableError extends Error {
  override readonly name = 'AgentUnavailableError';
}
