import { readFile, writeFile } from 'node:fs/promises';
import { z } from 'zod';
import { jsonText } from '#libs/core/collections';
import { ARTIFACT, type Changes, roundSchema } from '#libs/core/protocol';
import type { Sandbox } from '#libs/sandbox';
import { readJson, syncToDisk } from '#libs/host/system';
import { changedPaths, compareTrees } from '#libs/host/tree';
import { objectOf, parseObject, listShellCommands, textOf, listToolUses } from '#libs/analysis/wire';
import { writeDiff } from '#libs/tasks/diffs';
import { findFormat } from '#libs/tasks/formats';
import type { SpoolEntry } from './spool.js';
import { readWork, saveWork } from './work.js';

/** By the call's id. opencode prints them among its events, and tells its model none. */
async function readExitCodes(stdoutFile: string): Promise<Map<string, number>> {
  const events = (await readFile(stdoutFile, 'utf8').catch(() => '')).match(/^\{"type":"tool_use".*/gm) ?? [];
  return new Map(
    events.flatMap((line) => {
      const { callID, state } = objectOf(parseObject(line)?.part);
      const { exit } = objectOf(objectOf(state).metadata);
      return typeof exit === 'number' ? [[textOf(callID), exit]] : [];
    }),
  );
}

/** Snapshots the workspace, which nothing may be running in, and syncs all the evidence to disk. */
export async function captureEvidence(sandbox: Sandbox, entry: SpoolEntry): Promise<void> {
  const rounds = await readJson(entry.artifact(ARTIFACT.rounds), z.array(roundSchema)).catch(() => null);
  const work = await readWork(sandbox, entry, rounds?.at(-1));
  const before = work.given;
  const changes: Changes = { ...compareTrees(before, work.tree), leftOut: work.leftOut };
  await saveWork(entry, work, null);
  const summaries = {
    [ARTIFACT.changes]: changes,
    [ARTIFACT.commands]: listShellCommands(
      listToolUses(work.transcript.turns),
      await readExitCodes(entry.artifact(ARTIFACT.stdout)),
    ),
  };
  for (const [name, value] of Object.entries(summaries))
    await writeFile(entry.artifact(name), jsonText(value));
  const compared = { before, after: work.tree, paths: changedPaths(changes) };
  await writeDiff(sandbox, entry.box, compared, entry.artifact(ARTIFACT.diff));
  const artifactFile = (name: string): string => entry.artifact(name);
  if (work.kind)
    await findFormat({ kind: work.kind }).capture?.({ sandbox, folder: entry.box, artifactFile, compared });
  await syncEvidence(entry);
}

export async function syncEvidence(entry: SpoolEntry): Promise<void> {
  await Promise.all([entry.evidence, ...Object.values(await entry.artifacts())].map(syncToDisk));
}
