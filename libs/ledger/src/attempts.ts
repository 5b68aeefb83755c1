import {
  ARTIFACT,
  type ArtifactRef,
  type AttemptOrder,
  type GradingOrder,
  type TaskRef,
} from '#libs/protocol';
import { entryOf, type FrozenSpec, type FrozenTask, modelOn, type ResolvedTask } from '#libs/spec';
import { type Db, EVIDENCE, FIRST_REVISION, type Ledger, withQueue } from './database.js';
import { getExperiment, specAt } from './experiments.js';
import { recordBegun } from './fence.js';
import type { AttemptEnd } from './generated/client.js';
import { findNode } from './nodes.js';
import { findTask, type TaskVersion } from './tasks.js';

export interface AttemptRecord {
  node: string;
  spec: FrozenSpec;
  task: ResolvedTask;
  order: Omit<AttemptOrder, 'prompt'>;
  /** `reveal` decrypts a sealed task's. */
  promptOf(reveal: (concealed: string) => string): string;
  end: AttemptEnd | null;
  superseded: boolean;
  evidence: ArtifactRef[];
}

function refTo({ tasks }: FrozenSpec, name: string): TaskRef {
  const { hash, sealedIn } = tasks.find((task) => task.name === name) as FrozenTask;
  return { hash, sealed: sealedIn !== null };
}

export async function findAttempt(db: Db, id: string): Promise<AttemptRecord | null> {
  const attempt = await db.attempt.findUnique({
    where: { id },
    include: {
      trial: { include: { open: true } },
      end: true,
      supersession: true,
      artifacts: { where: { revision: EVIDENCE } },
    },
  });
  if (!attempt) return null;
  const { trial, end, node } = attempt;
  const { spec, state } = await getExperiment(db, trial.experimentId);
  const task = refTo(spec, trial.task);
  const { summary, prompt: stored } = (await findTask(db, task.hash)) as TaskVersion;
  const { promptSuffix } = entryOf(spec.variants, trial.variant);
  const order = {
    attemptId: id,
    trialId: trial.id,
    rank: trial.ordinal,
    wanted: end === null && state === 'RUNNING' && trial.open?.attemptId === id,
    task,
    model: modelOn(spec, trial.model, node),
    agent: entryOf(spec.agents, trial.agent),
    limits: spec.limits,
  };
  const promptOf: AttemptRecord['promptOf'] = (reveal) => {
    const prompt = task.sealed ? reveal(stored) : stored;
    return promptSuffix ? `${prompt.trimEnd()}\n\n${promptSuffix}\n` : prompt;
  };
  return {
    node,
    spec,
    task: summary,
    order,
    promptOf,
    end,
    superseded: attempt.supersession !== null,
    evidence: attempt.artifacts,
  };
}

/** Null if the attempt has no stored workspace. A later revision of a rerun's attempt is one of the experiment that it amends. */
export async function findGradingOrder(db: Db, id: string, revision: number): Promise<GradingOrder | null> {
  const workspace = await db.artifact.findFirst({
    where: { attemptId: id, revision: EVIDENCE, name: ARTIFACT.workspace },
    include: { attempt: { include: { trial: true } } },
  });
  if (!workspace) return null;
  const { experimentId, task } = workspace.attempt.trial;
  const own = await getExperiment(db, experimentId);
  const amended = own.rerunOf && revision > FIRST_REVISION ? await getExperiment(db, own.rerunOf) : own;
  return {
    task: refTo(specAt(amended, revision), task),
    given: refTo(own.spec, task),
    workspaceSha256: workspace.sha256,
  };
}

/** The last look at the ledger, just before the agent starts. True if it may. */
export function admitAttempt(ledger: Ledger, attemptId: string): Promise<boolean> {
  return withQueue(ledger, async (db) => {
    const attempt = await findAttempt(db, attemptId);
    if (!attempt?.order.wanted || (await findNode(db, attempt.node))?.drained) return false;
    return recordBegun(db, attemptId);
  });
}
