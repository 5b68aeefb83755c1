import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDamage } from '#libs/client/http';
import { jsonText } from '#libs/core/collections';
import { writeDiff } from '#libs/tasks/diffs';
import { hygieneChecks, findReadme, runScript, type ScriptRun } from '#libs/tasks/grading';
import {
  type GitState,
  type PacketContent,
  type PacketOrder,
  REVIEW_ARTIFACT,
  WITHHELD,
} from '#libs/core/protocol';
import {
  Blinder,
  type PacketKey,
  buildRubric,
  checkClaimsByRule,
  withheldClaim,
} from '#libs/analysis/review';
import { withScratchFolder } from '#libs/host/system';
import { Provider } from '#libs/tasks/provision';
import { buildBrief, promptOf, type Task, TaskUnavailableError } from '#libs/tasks/task';
import {
  changedPaths,
  compareTrees,
  inFolder,
  packTree,
  subtree,
  textOfEntry,
  readTexts,
  type Tree,
  treeOfTexts,
} from '#libs/host/tree';
import type { NodeParts } from '../node-context.js';
import { withholdingErrors } from '../withhold.js';
import { blindTree, defuseTree } from './blind-tree.js';
import { type Material, readMaterial } from './material.js';

const MAX_TASK_TEXT_CHARS = 64 * 1024 ** 2;

async function textOf(task: Task, given: Tree): Promise<string> {
  let text = [promptOf(task), ...given.keys()].join('\n');
  for await (const [, content] of readTexts(given))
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
      uncommitted: shown(git.uncommitted),
      untracked: shown(git.untracked),
      binaries: shown(git.binaries),
    }
  );
}

/** The script's results are those of the work as it was left. The reviewer gets the blindest tree that does as well. */
async function blindAndRun(
  provider: Provider,
  order: PacketOrder,
  blinder: Blinder,
  { task, work }: Material,
  scratch: string,
): Promise<{ tree: Tree; script: ScriptRun; partlyBlind: boolean }> {
  const provision = await provider.provide(buildBrief(task).needs, task.files, order.task.inImage);
  const given = subtree(task.files, 'repo');
  const script = await runScript(provision, task, work, join(scratch, 'script'));
  const { tree, isChanged } = await blindTree(blinder, work.tree, given, false, join(scratch, 'blind'));
  const passed = script.checks.filter((check) => check.passed && ['build', 'tests'].includes(check.name));
  const again =
    isChanged &&
    passed.length > 0 &&
    (await runScript(provision, task, { ...work, tree }, join(scratch, 'script-blind'), passed));
  if (!again || again.checks.every((check) => check.passed)) return { tree, script, partlyBlind: false };
  return {
    ...(await blindTree(blinder, work.tree, given, true, join(scratch, 'spared'))),
    script,
    partlyBlind: true,
  };
}

async function assemble(
  context: NodeParts<'provider' | 'sandbox' | 'api'>,
  order: PacketOrder,
  material: Material,
  scratch: string,
): Promise<PacketContent> {
  const { task, work, commands, tools, knownAs, asks } = material;
  const given = subtree(task.files, 'repo');
  const blinder = new Blinder(order.identity, await textOf(task, given), tools);
  const { tree, script, partlyBlind } = await blindAndRun(
    context.provider.forTask(order.task),
    order,
    blinder,
    material,
    scratch,
  );
  const checks = [...hygieneChecks(work, compareTrees(given, work.tree), asks), ...script.checks];

  const before = defuseTree(given);
  const paths = changedPaths(compareTrees(before, tree));
  const notes = join(scratch, 'notes');
  const readmePath = findReadme(tree) ?? '';
  const texts = {
    closing: blinder.prose(work.closing).trim(),
    readme: (paths.includes(readmePath) && (await textOfEntry(tree.get(readmePath)))) || '',
  };
  const claims = checkClaimsByRule(texts, { ...script, git: work.git });
  const rubric = buildRubric(task.spec.review);
  await mkdir(notes);
  await writeDiff(context.sandbox, scratch, { before, after: tree, paths }, join(notes, 'diff.patch'));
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
  const archive = join(scratch, REVIEW_ARTIFACT.packet);
  const keyFile = join(scratch, REVIEW_ARTIFACT.key);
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
    artifacts: await context.api.upload(files, order.task.sealed),
  };
}

function buildEmptyPacket(knownAs: string | null, problem: string): PacketContent {
  return { checks: [], claims: [], artifacts: [], partlyBlind: false, knownAs, problem };
}

function withheld(content: PacketContent, { source }: PacketOrder): PacketContent {
  return {
    ...content,
    checks: content.checks.map((check) => ({ ...check, reason: check.reason && WITHHELD })),
    claims: content.claims.map((claim) => withheldClaim(claim)),
    knownAs: 'known' in source && source.known > 0 ? `mutant-${source.known}` : content.knownAs,
    problem: content.problem && WITHHELD,
  };
}

/** Runs the script on stored work, and stores that work without its author's marks. */
export async function makePacket(
  context: NodeParts<'folder' | 'tasks' | 'provider' | 'sandbox' | 'api'>,
  packetId: string,
): Promise<PacketContent> {
  const order = await context.api.packetOrder(packetId);
  const make = (task: Task): Promise<PacketContent> =>
    withScratchFolder(join(context.folder, 'temporary/packets'), async (scratch) => {
      const material = await readMaterial(context.api, order, task, scratch);
      return assemble(context, order, material, scratch).catch((error: unknown) => {
        if (!(error instanceof TaskUnavailableError)) throw error;
        return buildEmptyPacket(material.knownAs, error.message);
      });
    });
  const content = await withholdingErrors(order.task, context.tasks.withTask(order.task, make)).catch(
    (error: unknown) => {
      if (!isDamage(error)) throw error;
      return buildEmptyPacket(null, error.message);
    },
  );
  return order.task.sealed ? withheld(content, order) : content;
}
