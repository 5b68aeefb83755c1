// Saves what a Harbor task's agent left, before the verifier touches it. If the node dies meanwhile, its next process
// does the same.

import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { jsonText } from '#libs/core/collections';
import { ARTIFACT, savedContainerSchema } from '#libs/core/protocol';
import { SandboxError } from '#libs/sandbox';
import { readJson, removeFolder, withScratchFolder, writeJsonDurably } from '#libs/host/system';
import { WORKSPACE_LIMITS } from '#libs/host/tree';
import { TaskUnavailableError } from '#libs/tasks/task';
import type { SaveJob } from '../format.js';
import { findPlaceFiles, placeAddressSchema, type PlaceFiles } from './places.js';

const heldSchema = z.object({
  address: placeAddressSchema,
  /** Null if there is no copy from before the work to compare it with. */
  workdir: z.string().nullable(),
  /** Null for an attempt that will not be graded. */
  state: savedContainerSchema.omit({ unsaved: true }).nullable(),
});
type Held = z.output<typeof heldSchema>;

function heldFile({ folder }: SaveJob): string {
  return join(folder, 'held.json');
}

export function noteHeld(job: SaveJob, held: Held): Promise<void> {
  return writeFile(heldFile(job), jsonText(held));
}

/** The copy is only for the diff and `checkout`. So where it would not fit, there is none. */
export async function copyWorkdir(
  job: SaveJob,
  place: PlaceFiles,
  workdir: string,
  target: string,
): Promise<boolean> {
  if ((await place.measureSize(`${workdir}/.`)) > (await job.maxCopyBytes())) return false;
  // A copy that a dead node began may still be running.
  await withScratchFolder(job.folder, async (scratch) => {
    if (!(await place.copyOut(`${workdir}/.`, join(scratch, 'copy')))) return;
    await removeFolder(target);
    await rename(join(scratch, 'copy'), target);
  });
  return true;
}

function saveChanges(job: SaveJob, place: PlaceFiles): Promise<string | null> {
  return withScratchFolder(job.folder, async (scratch) => {
    const draft = join(scratch, 'archive');
    try {
      await place.saveChanges(draft, { ...WORKSPACE_LIMITS, maxBytes: await job.maxCopyBytes() });
    } catch (error) {
      if (error instanceof SandboxError) return error.message;
      // The verifier can run all the same.
      if ((error as NodeJS.ErrnoException).code === 'ENOSPC') return "the node's disk was full";
      throw error;
    }
    await rename(draft, job.artifactFile(ARTIFACT.containerFiles));
    return null;
  });
}

/** Gives why the verifier could not run on what is saved. Null if it could. */
export async function saveHeld(job: SaveJob, place: PlaceFiles): Promise<string | null> {
  const { workdir, state } = (await readJson(heldFile(job), heldSchema)) as Held;
  if (workdir && !(await copyWorkdir(job, place, workdir, job.copies.after)))
    await removeFolder(job.copies.before);
  if (!state) return null;
  const unsaved = state.isStepOpen ? await saveChanges(job, place) : null;
  await writeJsonDurably(job.artifactFile(ARTIFACT.container), { ...state, unsaved });
  return unsaved;
}

/** Like `saveHeld`, for a place that an earlier process of the node had opened. */
export async function resumeSaving(job: SaveJob): Promise<string | null> {
  const held = await readJson(heldFile(job), heldSchema);
  if (!held) return null;
  const saved = await readJson(job.artifactFile(ARTIFACT.container), savedContainerSchema);
  try {
    const place = findPlaceFiles(job.provider, held.address);
    const unsaved = saved ? saved.unsaved : await saveHeld(job, place);
    await place.close();
    return unsaved;
  } catch (error) {
    if (error instanceof TaskUnavailableError)
      return saved ? saved.unsaved : 'the node no longer runs containers';
    throw error;
  }
}
