import type { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import type { Usage } from '#libs/host/system';
import type { DiskBase } from './disk/base.js';
import type { IdleLimit } from './idle.js';
import type { ProbeLimit } from './probes.js';

/** Where things are, seen from inside. */
export const INSIDE = {
  workspace: '/work',
  home: '/home/agent',
  gatewayPort: 22080,
  proxyPort: 22081,
} as const;

export const MAX_PROCESSES = 4096;
/** The size of /dev/shm. */
export const SHARED_MEMORY_BYTES = 256 * 1024 ** 2;

export type Accept = (socket: Socket) => void;

/** What a sandbox holds. */
export interface Layout {
  /** The folder that the command starts in, and may change. */
  workspace: string;
  /** Where that is, inside. Default: /work. */
  workdir?: string;
  /** A folder that does not exist yet, for /tmp and the like. The caller removes it. */
  scratch: string;
  /** A folder for HOME. Default: an empty one. */
  home?: string;
  /** More to see: the host's path for each path inside. */
  readOnly?: Record<string, string>;
  writable?: Record<string, string>;
  /**
   * For some of the host's folders above: other folders that show through from beneath, lowest first, and are never
   * changed. Only for a sandbox that `hasOverlays`.
   */
  layers?: Record<string, string[]>;
  /** Read-only files to make, as text by their path inside. */
  files?: Record<string, string>;
}

/** What runs in a sandbox, and under which limits. */
export interface Command {
  argv: string[];
  env?: Record<string, string>;
  /** Folders to put first on PATH. */
  path?: string[];
  /** Default: an empty input. */
  stdinFile?: string;
  stdoutFile: string;
  stderrFile: string;
  /** Add to those two files, if they exist. */
  append?: boolean;
  /** For a person's own command: these take the place of the three files, and no output is dropped. */
  attached?: { input: Readable; output: Writable; errors: Writable };
  wallMs: number;
  /** A running total of time that counts neither against `wallMs` nor in the exit's. */
  pausedMs?: (() => number) | undefined;
  /** Is given each sample of what its processes use. */
  onUsage?: ((usage: Usage) => void) | undefined;
  memoryBytes: number;
  /** What it may add to the folders that it can write, and to its two logs. Default: no limit. */
  diskBytes?: number | null;
  /** What those folders held at first, for commands that share one limit. Default: what they hold at its start. */
  diskBase?: DiskBase | null;
  /** Stops it after that long without output or CPU use. */
  idle?: IdleLimit;
  /** Ends the commands that it starts, in place of itself, when they take too long or too much memory. */
  probes?: ProbeLimit;
  signal?: AbortSignal;
  /** These take the connections to the gateway's port and to the proxy's. There is no other way out. */
  onConnection?: Accept;
  onProxyConnection?: Accept;
  /** Called just before the command is killed for a limit or the signal. */
  onStop?: () => void;
}

export type SandboxJob = Layout & Command;

export interface DiskExcess {
  addedBytes: number;
  /** False if the disk ran out of room first. */
  isOverLimit: boolean;
  /** The largest and the newest files that it wrote are removed, to give the room back. */
  removedFiles: number;
}

export interface SandboxExit {
  /** Null if it was stopped. */
  exitCode: number | null;
  stoppedBy: 'wall' | 'memory' | 'disk' | 'idle' | 'signal' | null;
  /** Set if it wrote too much. */
  disk?: DiskExcess;
  startedAt: Date;
  /** Without the time in which its clock was paused. */
  wallMs: number;
}

export type StreamFiles = Pick<Command, 'stdinFile' | 'stdoutFile' | 'stderrFile' | 'append' | 'attached'>;

/** What must be known of a job before its sandbox can start. */
export interface Berth extends Layout, StreamFiles {
  /** Those that its command will take connections on. */
  ports: number[];
}

/** A sandbox that has started, and waits for its one command. */
export interface Parked {
  run(command: Command): Promise<SandboxExit>;
  discard(): Promise<void>;
}

export interface Sandbox {
  /** It takes a layout's `layers`. */
  hasOverlays?: boolean;
  /** What agents need, and its self-test found it to lack. */
  lacks?: string[];
  /** Returns only when every process inside is dead. Throws a SandboxError if it could not start. */
  run(job: SandboxJob): Promise<SandboxExit>;
  /** Takes a sandbox's start off the clock of the slot. Null if this kind cannot. */
  park?(berth: Berth): Promise<Parked | null>;
}

export class SandboxError extends Error {
  override readonly name = 'SandboxError';
}

/** The command's ways out, each with its port inside. */
export function portsOf({ onConnection, onProxyConnection }: Command): [number, Accept][] {
  const ports: [number, Accept | undefined][] = [
    [INSIDE.gatewayPort, onConnection],
    [INSIDE.proxyPort, onProxyConnection],
  ];
  return ports.filter((entry): entry is [number, Accept] => entry[1] !== undefined);
}
