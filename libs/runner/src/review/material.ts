import { isAskedFor } from '#libs/audit';
import { readTranscriptFrom } from '#libs/gateway';
import { knownWork, type Work } from '#libs/grading';
import { ARTIFACT, type GitState, type PacketOrder, type Round } from '#libs/protocol';
import type { ShellCommand } from '#libs/wire';
import { mutantsOf, promptOf, resolvedOf, stageOf, type Task } from '#libs/tasks';
import type { Station } from '../attempts.js';
import { Stored } from '../stored.js';

/** What a packet is made from. */
export interface Material {
  /** The last stage that the work reached, as a task by itself. */
  task: Task;
  work: Work;
  commands: ShellCommand[];
  /** The names of the agent's tools. */
  tools: string[];
  knownAs: string | null;
  asks: Record<'readme' | 'commit', boolean>;
}

export async function materialOf(
  station: Station,
  { source }: PacketOrder,
  whole: Task,
  folder: string,
): Promise<Material> {
  const asked = { asks: resolvedOf(whole).asks, prompt: promptOf(whole) };
  const asks = { readme: isAskedFor('readme', asked), commit: isAskedFor('commit', asked) };
  if ('known' in source) {
    const [task, mutant] = [stageOf(whole, whole.prompts.length - 1), mutantsOf(whole)[source.known - 1]];
    const work = await knownWork(task, 'solution', ...(mutant ? [`mutants/${mutant}`] : []));
    return { task, work, asks, commands: [], tools: [], knownAs: mutant ?? 'reference' };
  }
  const stored = new Stored(station.api, source.attemptId, source.evidence, folder);
  const wire = await stored.fetch(ARTIFACT.wire);
  const { turns = [] } = wire ? await readTranscriptFrom(wire) : {};
  return {
    task: stageOf(whole, (await stored.json<Round[]>(ARTIFACT.rounds))?.at(-1)?.stage ?? 0),
    work: {
      tree: await stored.tree(ARTIFACT.workspace),
      downloads: await stored.tree(ARTIFACT.downloads),
      closing: await stored.text(ARTIFACT.closing),
      git: await stored.json<GitState>(ARTIFACT.git),
    },
    commands: (await stored.json<ShellCommand[]>(ARTIFACT.commands)) ?? [],
    tools: [...new Set(turns.flatMap(({ tools }) => tools.map(({ name }) => name)))],
    ...{ asks, knownAs: null },
  };
}
