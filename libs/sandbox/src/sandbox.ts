import type { Socket } from 'node:net';
import type { IdleLimit } from './idle.js';

/** Where things are, seen from inside. */
export const INSIDE = {
  workspace: '/work',
  home: '/home/agent',
  gatewayPort: 22080,
} as const;

export interface SandboxJob {
  argv: string[];
  env?: Record<string, string>;
  /** The folder that the command starts in, and may change. */
  workspace: string;
  /** A folder that does not exist yet, for HOME and /tmp. The caller removes it. */
  scratch: string;
  /** More to see: the host's path for each path inside. */
  readOnly?: Record<string, string>;
  /** Read-only files to make, as text by their path inside. */
  files?: Record<string, string>;
  /** Default: an empty input. */
  stdinFile?: string;
  stdoutFile: string;
  stderrFile: string;
  wallMs: number;
  memoryBytes: number;
  /** Stops it after that long without output or CPU use. */
  idle?: IdleLimit;
  signal?: AbortSignal;
  /** Takes each connection to the gateway's port. Without it the sandbox has no way out at all. */
  onConnection?: (socket: Socket) => void;
  /** Called just before the sandbox is killed for a limit or the signal. */
  onStop?: () => void;
}

export interface SandboxExit {
  /** Null if it was stopped. */
  exitCode: number | null;
  stoppedBy: 'wall' | 'memory' | 'idle' | 'signal' | null;
  startedAt: Date;
  wallMs: number;
}

export interface Sandbox {
  /** Returns only when every process inside is dead. Throws a SandboxError if it could not start. */
  run(job: SandboxJob): Promise<SandboxExit>;
}

export class SandboxError extends Error {
  override readonly name = 'SandboxError';
}
