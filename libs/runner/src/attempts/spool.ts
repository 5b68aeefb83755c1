import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { attemptEndSchema, servingIdentitySchema } from '#libs/core/protocol';
import {
  listFolder,
  makeStateFolder,
  readJson,
  removeFolder,
  syncToDisk,
  writeJsonDurably,
} from '#libs/host/system';

/**
 * How far an attempt has come. An attempt with no state never started.
 * - `started`: found after a restart, it was interrupted.
 * - `ended`: the workspace is not yet synced to disk, so it counts only within the same boot.
 * - `verifying`: the evidence is durable, but for the verdict of a verifier that runs where the agent did.
 * - `captured`: the evidence is durable, and waits for upload.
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
  z.object({ stage: z.literal('captured'), end: attemptEndSchema }),
]);
export type SpoolState = z.output<typeof spoolStateSchema>;

/** One attempt's folder. It stays on the node until the ledger has everything in it. */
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

  constructor(readonly folder: string) {
    this.evidence = join(folder, 'evidence');
    this.box = join(folder, 'box');
    this.workspace = join(this.box, 'work');
    this.home = join(this.box, 'home');
    this.pristine = join(this.box, 'pristine');
    this.promptFile = join(this.box, 'prompt.md');
  }

  artifact(name: string): string {
    return join(this.evidence, name);
  }

  /** The evidence files, by artifact name. */
  async artifacts(): Promise<Record<string, string>> {
    return Object.fromEntries((await listFolder(this.evidence)).map((name) => [name, this.artifact(name)]));
  }

  async reset(sealed: boolean): Promise<void> {
    await this.remove();
    await makeStateFolder(this.box);
    await mkdir(this.evidence, { mode: 0o700 });
    if (sealed) await mkdir(join(this.folder, 'sealed'));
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
    return existsSync(join(this.folder, 'state.json'));
  }

  read(): Promise<SpoolState | null> {
    return readJson(join(this.folder, 'state.json'), spoolStateSchema);
  }

  write(state: SpoolState): Promise<void> {
    return writeJsonDurably(join(this.folder, 'state.json'), state);
  }
}

export function spoolEntryOf({ folder }: { folder: string }, attemptId: string): SpoolEntry {
  return new SpoolEntry(join(folder, 'spool', attemptId));
}
