import type { InstallContext } from '#libs/host/programs';
import type { AgentSpec } from '#libs/core/spec';

/** Where an agent's things are, seen from inside. */
export const PLACES = {
  package: '/opt/agent',
  runtime: '/opt/runtime',
  files: '/opt/files',
  plugins: '/opt/plugins',
  solution: '/opt/solution',
} as const;

/** The gateway adds the real key, if there is one. */
export const API_KEY = 'placeholder';

/** The model as the agent should see it. */
export interface AgentModel {
  id: string;
  /** With no path. */
  origin: string;
  /** It ends in /v1. */
  baseUrl: string;
  context: number | null;
  maxOutput: number | null;
  /** Served at the same address. */
  auxiliaryId: string | null;
}

/** An agent that is ready on this node. */
export interface Installed {
  /** The start of its command line. */
  program: string[];
  /** The host's path for each path inside. */
  readOnly: Record<string, string>;
  /** Their paths inside. */
  plugins: string[];
  instructions: string | null;
}

export interface Launch extends Omit<Installed, 'readOnly'> {
  model: AgentModel;
  /** Longer than the attempt can last. The agent's own timeouts are set to it. */
  patienceSeconds: number;
  /** The shell script that gives the task's own solution. */
  solutionScript: string;
}

/** Every agent starts in the repository's root, with the prompt on standard input. */
export interface AgentCommand {
  argv: string[];
  /** Goes on with the last conversation. Without it, the agent is told everything again. */
  resume?: string[];
  /** Compacts the last conversation, and ends. */
  compact?: { argv: string[]; input: string };
  env: Record<string, string>;
  /** How long it waits for a reply's headers, where no setting changes that. */
  headersTimeoutMs?: number;
  /** Folders to put first on PATH. */
  path?: string[];
  /** Texts that are written before it starts, by their path in its home folder, or in /tmp. */
  files?: Record<string, string>;
}

/** An agent's files, on the host. */
export interface Package {
  folder: string;
  /** What to start, relative to that. */
  entry: string;
}

export interface Packaging {
  /** Gets one version from its makers. */
  fetch(version: string, context: InstallContext): Promise<Package>;
  /** What its executable is called in a build of one's own. */
  programName: string;
  /** For a build that must be installed in a way of its own. */
  fromBuild?(folder: string, key: string, context: InstallContext): Promise<Package>;
}

export interface Agent<Spec extends AgentSpec = AgentSpec> {
  packaging?: Packaging;
  command(spec: Spec, launch: Launch): AgentCommand;
  /** The size in tokens at which it compacts its conversation, if that is known. */
  compactsAt?(spec: Spec, model: AgentModel): number | null;
}

export type AgentOf<Kind extends AgentSpec['kind']> = Agent<Extract<AgentSpec, { kind: Kind }>>;

/** The agent cannot be had, and trying again will not help. */
export class AgentUnavailableError extends Error {
  override readonly name = 'AgentUnavailableError';
}
