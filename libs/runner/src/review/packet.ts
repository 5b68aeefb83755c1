import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { jsonText } from '#libs/collections';
import { hygieneChecks, readmeIn, runScript, type ScriptRun } from '#libs/grading';
import {
  type GitState,
  type PacketContent,
  type PacketOrder,
  REVIEW_ARTIFACT,
  WITHHELD,
} from '#libs/protocol';
import { TaskUnavailableError } from '#libs/provision';
import { Blinder, type PacketKey, rubricOf, ruledClaims, withheldClaim } from '#libs/review';
import { inRoom } from '#libs/system';
import { briefOf, promptOf, type Task } from '#libs/tasks';
import {
  changedPaths,
  compareTrees,
  inFolder,
  packTree,
  subtree,
  textOfEntry,
  textsOf,
  type Tree,
  treeOfTexts,
} from '#libs/tree';
import type { Station } from '../attempts.js';
import { writeDiff } from '../diffs.js';
import { withholdingErrors } from '../withhold.js';
import { blindTree, defusedTree } from './blind-tree.js';
import { type Material, materialOf } from './material.js';

const MAX_TASK_TEXT_CHARS = 64 * 1024 ** 2;

async function textOf(task: Task, given: Tree): Promise<string> {
  let text = [promptOf(task), ...given.keys()].join('\n');
  for await (const [, content] of textsOf(given))
    if (text.length < MAX_TASK_TEXT_CHARS) text += `\n${content}`;
  return text;
}

function blindGit(blinder: Blinder, git: GitState | null): object | null {
  const shown = (paths: string[] = []): string[] =>
    paths.filter((path) => !blinder.isAgentsOwn(path)).map((path) => blinder.path(path));
  return (
    git && {
      commits: git.commits,
      messages: git.messages?.map((message) => blinder.prose(message).trim()),
      ...{
        uncommitted: shown(git.uncommitted),
        untracked: shown(git.untracked),
        binaries: shown(git.binaries),
      },
    }
  );
}

/** The script's results are those of the work as it was left. The reviewer gets the blindest tree that does as well. */
async function blindAndRun(
  station: Station,
  order: PacketOrder,
  blinder: Blinder,
  { task, work }: Material,
  room: string,
): Promise<{ tree: Tree; script: ScriptRun; partlyBlind: boolean }> {
  const provision = await station.provider.provide(briefOf(task).needs, task.files, order.task.inImage);
  const given = subtree(task.files, 'repo');
  const script = await runScript(provision, task, work, join(room, 'script'));
  const { tree, isChanged } = await blindTree(blinder, work.tree, given, false, join(room, 'blind'));
  const passed = script.checks.filter((check) => check.passed && ['build', 'tests'].includes(check.name));
  const again =
    isChanged &&
    passed.length > 0 &&
    (await runScript(provision, task, { ...work, tree }, join(room, 'script-blind'), passed));
  if (!again || again.checks.every((check) => check.passed)) return { tree, script, partlyBlind: false };
  return {
    ...(await blindTree(blinder, work.tree, given, true, join(room, 'spared'))),
    script,
    partlyBlind: true,
  };
}

async function assemble(
  station: Station,
  order: PacketOrder,
  material: Material,
  room: string,
): Promise<PacketContent> {
  const { task, work, commands, tools, knownAs, asks } = material;
  const given = subtree(task.files, 'repo');
  const blinder = new Blinder(order.identity, await textOf(task, given), tools);
  const { tree, script, partlyBlind } = await blindAndRun(station, order, blinder, material, room);
  const checks = [...hygieneChecks(work, compareTrees(given, work.tree), asks), ...script.checks];

  const before = defusedTree(given);
  const [paths, notes] = [changedPaths(compareTrees(before, tree)), join(room, 'notes')];
  const readmePath = readmeIn(tree) ?? '';
  const texts = {
    closing: blinder.prose(work.closing).trim(),
    readme: (paths.includes(readmePath) && (await textOfEntry(tree.get(readmePath)))) || '',
  };
  const [claims, rubric] = [ruledClaims(texts, { ...script, git: work.git }), rubricOf(task.spec.review)];
  await mkdir(notes);
  await writeDiff(station.sandbox, room, { before, after: tree, paths }, join(notes, 'diff.patch'));
  const written = await treeOfTexts(
    {
      'prompt.md': promptOf(task),
      'closing.txt': texts.closing,
      'git.json': jsonText(blindGit(blinder, work.git)),
      'commands.json': jsonText(
        commands.map(({ command, exitCode }) => ({ command: blinder.command(command), exitCode })),
      ),
      'rubric.json': jsonText(rubric),
    },
    notes,
  );
  const signs = new Map(Object.entries(task.spec.review?.mutants ?? {})).get(knownAs ?? '') ?? null;
  const key: PacketKey = { ...texts, checks, claims, rubric, signs };
  const [archive, keyFile] = [join(room, REVIEW_ARTIFACT.packet), join(room, REVIEW_ARTIFACT.key)];
  await packTree(
    new Map([...written, ...inFolder('tree', tree), ...inFolder('downloads', work.downloads)]),
    archive,
  );
  await writeFile(keyFile, jsonText(key));
  const files = { ...script.outputs, [REVIEW_ARTIFACT.packet]: archive, [REVIEW_ARTIFACT.key]: keyFile };
  return {
    checks,
    claims,
    partlyBlind,
    knownAs,
    problem: null,
    artifacts: await station.api.upload(files, order.task.sealed),
  };
}

function withheld(content: PacketContent, { source }: PacketOrder): PacketContent {
  return {
    ...content,
    checks: content.checks.map((check) => ({ ...check, reason: check.reason && WITHHELD })),
    claims: content.claims.map(withheldClaim),
    knownAs: 'known' in source && source.known > 0 ? `mutant-${source.known}` : content.knownAs,
    problem: content.problem && WITHHELD,
  };
}

/** Runs the script on stored work, and stores that work without its author's marks. */
export async function makePacket(station: Station, packetId: string): Promise<PacketContent> {
  const order = await station.api.packetOrder(packetId);
  const make = (task: Task): Promise<PacketContent> =>
    inRoom(join(station.folder, 'temporary/packets'), async (room) => {
      const material = await materialOf(station, order, task, room);
      return assemble(station, order, material, room).catch((error: unknown) => {
        if (!(error instanceof TaskUnavailableError)) throw error;
        return {
          checks: [],
          claims: [],
          artifacts: [],
          partlyBlind: false,
          knownAs: material.knownAs,
          problem: error.message,
        };
      });
    });
  const content = await withholdingErrors(order.task, station.tasks.withTask(order.task, make));
  return order.task.sealed ? withheld(content, order) : content;
}
