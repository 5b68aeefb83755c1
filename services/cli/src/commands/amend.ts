import { type Amendment, fields, type FieldsSelection, type Move } from '#libs/client/graphql';
import { type UserClient } from '#libs/client/http';
import { plural } from '#libs/reports/words';
import { changedSchema, InputError, parseYaml } from '#libs/core/spec';
import { pause } from '#libs/host/system';
import { connect, nullIfPassing, queryExperiment } from '../connect.js';
import type { Output } from '../definitions/command.js';
import { resolveAloud, resolveTrial } from '../ids.js';
import { renderResults } from '../results.js';
import { fetchResults } from '../results-query.js';
import { readTaskFolders } from '../task-folders.js';
import { note, printResult, progress, table } from '../terminal.js';
import { uploadTask } from './submit.js';
import { followToEnd } from './watch.js';

const POLL_MS = 500;
const MOVES_SHOWN = 200;
const AMENDMENT = fields('revision', 'finished', 'details');
const MOVE = fields('trialId', 'statusBefore', 'status', 'gradeBefore', 'grade');

export interface RegradeOptions extends Output {
  task?: string[];
  auditsOnly?: boolean;
  reason?: string;
}

export interface AmendOptions extends Output {
  reason: string;
  changes?: string;
}

type Appended = FieldsSelection<Amendment, typeof AMENDMENT>;
type AmendKind = 'intervention' | 'void' | 'rerun';

async function appendAmendment(
  { graphql }: UserClient,
  kind: AmendKind,
  { changes, ...given }: { id: string; reason: string; trialIds: string[]; changes?: unknown },
): Promise<Appended> {
  const asked = { __args: given, ...AMENDMENT };
  if (kind === 'intervention')
    return (await graphql.mutation({ recordIntervention: asked })).recordIntervention;
  if (kind === 'void') return (await graphql.mutation({ voidTrials: asked })).voidTrials;
  return (await graphql.mutation({ rerunTrials: { ...asked, __args: { ...given, changes } } })).rerunTrials;
}

/** Gives the trials that the revision moved. It outlasts a restart of the API. */
async function untilFinished(
  client: UserClient,
  id: string,
  revision: number,
): Promise<Omit<Move, '__typename'>[]> {
  for (; ; await pause(POLL_MS)) {
    const answer = await queryExperiment(client, id, { amendments: { ...AMENDMENT, moved: MOVE } }).catch(
      nullIfPassing,
    );
    const amendment = answer?.amendments.find((candidate) => candidate.revision === revision);
    if (amendment?.finished) return amendment.moved;
  }
}

async function showRevision(
  client: UserClient,
  id: string,
  { revision, details }: Appended,
  options: Output,
): Promise<void> {
  const { rerunId } = details as { rerunId?: string };
  if (rerunId) await followToEnd(client, rerunId);
  const moved = await progress(`Making revision ${revision}`, () => untilFinished(client, id, revision));
  const stateOf = (status: string, grade: string | null): string => (grade ? `${status} (${grade})` : status);
  const rows = moved
    .slice(0, MOVES_SHOWN)
    .map((move) => [
      move.trialId.slice(id.length + 1),
      stateOf(move.statusBefore, move.gradeBefore),
      stateOf(move.status, move.grade),
    ]);
  const lines = [
    renderResults(await fetchResults(client, id)),
    `\nRevision ${revision} moved ${plural(moved.length, 'trial')}.`,
    ...(rows.length > 0 ? [table(['trial', 'before', 'now'], rows)] : []),
  ];
  printResult(options, { id, revision, moved }, lines.join('\n'));
}

export async function regrade(text: string, options: RegradeOptions): Promise<void> {
  const { task: folders = [], auditsOnly, reason = 'No reason was given.' } = options;
  if (auditsOnly && folders.length > 0)
    throw InputError.of('--audits-only', 'keeps the grades, so it takes no --task');
  const versions = await readTaskFolders(folders);
  const client = await connect();
  const id = await resolveAloud(client, text);
  const tasks: string[] = [];
  for (const version of versions) tasks.push((await uploadTask(client, version, true)).reference);
  const { graphql } = client;
  const amendment = auditsOnly
    ? (await graphql.mutation({ auditExperiment: { __args: { id, reason }, ...AMENDMENT } })).auditExperiment
    : (await graphql.mutation({ regradeExperiment: { __args: { id, reason, tasks }, ...AMENDMENT } }))
        .regradeExperiment;
  if (!auditsOnly) {
    const { nodes } = await graphql.query({ nodes: fields('online', 'roles') });
    if (!nodes.some(({ online, roles }) => online && roles.includes('grade')))
      note('It waits for a node with the grade role.');
  }
  await showRevision(client, id, amendment, options);
}

export async function amend(kind: AmendKind, texts: string[], options: AmendOptions): Promise<void> {
  const changes =
    options.changes === undefined ? {} : { changes: parseYaml(options.changes, '--changes', changedSchema) };
  const client = await connect();
  const trialIds: string[] = [];
  for (const text of texts) trialIds.push(await resolveAloud(client, text, resolveTrial));
  const [id = ''] = trialIds[0]?.split('/') ?? [];
  const { finished } = await queryExperiment(client, id, { finished: true });
  const amendment = await appendAmendment(client, kind, {
    id,
    reason: options.reason,
    trialIds,
    ...changes,
  });
  if (finished) return showRevision(client, id, amendment, options);
  const { revision } = amendment;
  printResult(
    options,
    { id, revision, moved: null },
    `Recorded. It becomes revision ${revision} when the experiment has finished.`,
  );
}

export async function finish(text: string, options: Output & { reason?: string }): Promise<void> {
  const { reason = 'No reason was given.' } = options;
  const client = await connect();
  const id = await resolveAloud(client, text);
  const { finishExperiment } = await client.graphql.mutation({
    finishExperiment: { __args: { id, reason }, ...AMENDMENT },
  });
  await showRevision(client, id, finishExperiment, options);
}
