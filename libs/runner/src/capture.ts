import { readFile, writeFile } from 'node:fs/promises';
import { jsonText } from '#libs/collections';
import { ARTIFACT, type Changes, type Round } from '#libs/protocol';
import type { Sandbox } from '#libs/sandbox';
import { readJson, syncToDisk } from '#libs/system';
import { changedPaths, compareTrees } from '#libs/tree';
import { objectOf, parseObject, shellCommandsOf, textOf, toolUsesOf } from '#libs/wire';
import { writeDiff, writePrediction } from './diffs.js';
import type { SpoolEntry } from './spool.js';
import { readWork, saveWork, scanLeft } from './work.js';

/** By the call's id. opencode prints them among its events, and tells its model none. */
async function exitCodesIn(stdoutFile: string): Promise<Map<string, number>> {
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
  const rounds = await readJson<Round[]>(entry.artifact(ARTIFACT.rounds)).catch(() => null);
  const [before, work] = [
    (await scanLeft(entry.pristine)).tree,
    await readWork(sandbox, entry, rounds?.at(-1)),
  ];
  const changes: Changes = { ...compareTrees(before, work.tree), leftOut: work.leftOut };
  await saveWork(entry, work, null);
  const summaries = {
    [ARTIFACT.changes]: changes,
    [ARTIFACT.commands]: shellCommandsOf(
      toolUsesOf(work.transcript.turns),
      await exitCodesIn(entry.artifact(ARTIFACT.stdout)),
    ),
  };
  for (const [name, value] of Object.entries(summaries))
    await writeFile(entry.artifact(name), jsonText(value));
  const compared = { before, after: work.tree, paths: changedPaths(changes) };
  await writeDiff(sandbox, entry.box, compared, entry.artifact(ARTIFACT.diff));
  if (work.kind === 'swe-bench') await writePrediction(sandbox, entry, compared);
  await Promise.all([entry.evidence, ...Object.values(await entry.artifacts())].map(syncToDisk));
}
