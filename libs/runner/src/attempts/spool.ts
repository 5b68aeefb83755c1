import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import {
  type ArtifactRef,
  artifactRefSchema,
  attemptEndSchema,
  servingIdentitySchema,
} from '#libs/core/protocol';
import { hashOf } from '#libs/core/spec';
import { parseObject } from '#libs/analysis/wire';
import {
  errorCode,
  isOutOfSpace,
  listFolder,
  makeStateFolder,
  pause,
  removeFolder,
  sha256OfFile,
  syncToDisk,
  writeJsonDurably,
} from '#libs/host/system';

/** Given up when the disk is full, so that the end of a finished attempt can still be written. */
const RESERVE_BYTES = 64 * 1024;
const RETRY_MS = 500;

/**
 * How far an attempt has come. An attempt with no state never started.
 * - `started`: found after a restart, it was interrupted.
 * - `ended`: the workspace is not yet synced to disk, so it counts only within the same boot.
 * - `verifying`: the evidence is durable, but for the verdict of a verifier that runs where the agent did.
 * - `captured`: the evidence is durable, and waits for upload. Version 0.1.0 listed no checksums.
 */
const spoolStateSchema = z.discriminatedUnion('stage', [
  z.object({
    stage: z.literal('started'),
    startedAt: z.string(),
    engineKind: z.string(),
    serving: servingIdentitySchema.optional(),
  }),
  z.object({ stage: z.literal('ended'), end: attemptEndSchema, bootId: z.string() }),
  z.object({ stage: z.literal('verifying'), end: attemptEndSchema, unsaved: z.string().nullable() }),
  z.object({
    stage: z.literal('captured'),
    end: attemptEndSchema,
    artifacts: z.array(artifactRefSchema).optional(),
  }),
]);
export type SpoolState = z.output<typeof spoolStateSchema>;

/** Null if it is damaged. */
function parseState(text: string): SpoolState | null {
  const { checksum, ...state } = parseObject(text) ?? {};
  const isWhole = checksum === undefined || checksum === hashOf(state);
  return (isWhole && spoolStateSchema.safeParse(state).data) || null;
}

/** One attempt's folder. It stays on the node until the ledger has everything in it, and its score. */
export class SpoolEntry {
  /** What is uploaded. */
  readonly evidence: string;
  /** What the sandbox works in. It goes once the evidence is captured. */
  readonly box: string;
  readonly workspace: string;
  readonly home: string;
  /** The repository as the task gave it. */
  readonly pristine: string;
  readonly promptFile: string;
  private readonly stateFile: string;
  private readonly reserveFile: string;

  constructor(readonly folder: string) {
    this.evidence = join(folder, 'evidence');
    this.box = join(folder, 'box');
    this.workspace = join(this.box, 'work');
    this.home = join(this.box, 'home');
    this.pristine = join(this.box, 'pristine');
    this.promptFile = join(this.box, 'prompt.md');
    this.stateFile = join(folder, 'state.json');
    this.reserveFile = join(folder, 'reserve');
  }

  artifact(name: string): string {
    return join(this.evidence, name);
  }

  /** The evidence files, by artifact name. */
  async artifacts(): Promise<Record<string, string>> {
    return Object.fromEntries((await listFolder(this.evidence)).map((name) => [name, this.artifact(name)]));
  }

  /** The evidence files as they are now. */
  async describeArtifacts(): Promise<ArtifactRef[]> {
    const sealed = this.isSealed();
    const described: ArtifactRef[] = [];
    for (const [name, file] of Object.entries(await this.artifacts()))
      described.push({ name, sealed, sha256: await sha256OfFile(file), bytes: (await stat(file)).size });
    return described;
  }

  async reset(sealed: boolean): Promise<void> {
    await this.remove();
    await makeStateFolder(this.box);
    await mkdir(this.evidence, { mode: 0o700 });
    if (sealed) await mkdir(join(this.folder, 'sealed'));
    await writeFile(this.reserveFile, Buffer.alloc(RESERVE_BYTES));
    // The first attempt also makes the spool itself.
    await Promise.all([dirname(this.folder), dirname(dirname(this.folder))].map(syncToDisk));
  }

  remove(): Promise<void> {
    return removeFolder(this.folder);
  }

  /** Its evidence is of a sealed task. */
  isSealed(): boolean {
    return existsSync(join(this.folder, 'sealed'));
  }

  hasBegun(): boolean {
    return existsSync(this.stateFile);
  }

  /** Null if the attempt has not begun. */
  async read(): Promise<SpoolState | { stage: 'damaged' } | null> {
    const text = await readFile(this.stateFile, 'utf8').catch((error: unknown) => {
      if (errorCode(error) !== 'ENOENT') throw error;
    });
    return text === undefined ? null : (parseState(text) ?? { stage: 'damaged' });
  }

  write(state: SpoolState): Promise<void> {
    return writeJsonDurably(this.stateFile, { ...state, checksum: hashOf(state) });
  }

  /** For what is known only in memory. It waits out a full disk. */
  async untilSaved(save: () => Promise<void>, shutdown: AbortSignal): Promise<void> {
    for (let tries = 0; ; tries++) {
      try {
        return await save();
      } catch (error) {
        if (!isOutOfSpace(error) || (tries > 0 && shutdown.aborted)) throw error;
        await (tries === 0 ? rm(this.reserveFile, { force: true }) : pause(RETRY_MS, shutdown));
      }
    }
  }
}

export function spoolEntryOf({ folder }: { folder: string }, attemptId: string): SpoolEntry {
  return new SpoolEntry(join(folder, 'spool', attemptId));
}
