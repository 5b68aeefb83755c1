// Reviewers work as the trials of an experiment of their own, and so are placed, retried and kept like any other.

import { getOrCreate } from '#libs/core/collections';
import { type Opinion, packetContentSchema, type ReviewStep } from '#libs/core/protocol';
import { emptyOpinion } from '#libs/analysis/review';
import { type FrozenSpec, listModelIds, panelSchema, type Reviewer } from '#libs/core/spec';
import {
  type Db,
  FIRST_REVISION,
  type Ledger,
  toStorable,
  withExperimentLock,
  withQueue,
} from '../database.js';
import {
  type ExperimentRecord,
  findExperiment,
  getExperiment,
  type ReviewRunRecord,
} from '../experiments.js';
import type { Packet, Prisma } from '../generated/client.js';
import { closeTrials, hasOpenTrials } from '../queue.js';
import { makeLedgerRevisions } from '../revision-step.js';
import { insertExperiment, queueExperiment } from '../submission.js';
import { findTaskRef } from '../tasks.js';
import { findWeightsByName } from '../weights.js';
import { hashReviewer, planPackets } from './packets.js';
import { listRoundIds } from './runs.js';

const PACKED_AT_ONCE = 8;

interface Job {
  packet: Packet;
  reviewer: Reviewer;
}

interface OpenReview {
  db: Db;
  experiment: ExperimentRecord;
  run: ReviewRunRecord;
}

async function buildSpec(
  { db, experiment: { spec }, run: { panel } }: OpenReview,
  jobs: Job[],
): Promise<FrozenSpec> {
  const reviewers = [...new Set(jobs.map(({ reviewer }) => reviewer))];
  const tasks = new Set(jobs.map(({ packet }) => packet.task));
  const models = Object.fromEntries(reviewers.map(({ name, model }) => [name, model]));
  const probes = reviewers.every(({ agent }) => agent.kind !== 'command') ? spec.preflight.agents : 'skip';
  return {
    ...spec,
    name: `${spec.name.slice(0, 90)}: review`,
    tasks: spec.tasks.filter(({ name }) => tasks.has(name)),
    sample: undefined,
    sampledFrom: undefined,
    models,
    agents: Object.fromEntries(reviewers.map(({ name, agent }) => [name, agent])),
    variants: { default: { labels: {} } },
    arms: { include: reviewers.map(({ name }) => ({ model: name, agent: name, labels: {} })), exclude: [] },
    weights: { ...(await findWeightsByName(db, listModelIds({ models }))), ...spec.weights },
    preflight: { ...spec.preflight, agents: probes, tasks: 'skip' },
    limits: panel.limits,
    nodes: panel.nodes,
    placement: 'any',
    onEngineFault: 'retry',
    onGuardStop: 'retry',
    review: undefined,
    decisions: [],
    reuse: undefined,
    stopEarly: undefined,
    best: undefined,
    tiers: [],
    counters: {},
    findings: {},
  };
}

/** In the order of the packets' random ids, which mixes the arms and the known answers. */
async function startRound(review: OpenReview, id: string, jobs: Job[]): Promise<void> {
  const { db, experiment, run } = review;
  const spec = await buildSpec(review, jobs);
  const counts = new Map<string, { packets: number }>();
  const trials = jobs.map(({ packet: { id: packetId, task }, reviewer: { name } }) => ({
    model: name,
    agent: name,
    variant: 'default',
    task,
    node: null,
    packetId,
    repetition: ++getOrCreate(counts, `${name}/${task}`, () => ({ packets: 0 })).packets,
  }));
  await insertExperiment(db, { id, spec, trials, reviewOf: experiment.id });
  // A known answer is hidden material.
  await queueExperiment(db, id, spec, run.calibrates ? ['grade'] : []);
}

function reviewRow(
  packetId: string,
  reviewer: Reviewer,
  second: boolean,
  opinion: Opinion,
): Prisma.ReviewCreateManyInput {
  return {
    packetId,
    second,
    reviewer: reviewer.name,
    definition: hashReviewer(reviewer),
    overall: opinion.overall,
    opinion: toStorable(opinion),
  };
}

async function firstJobs({ db, run }: OpenReview): Promise<Job[]> {
  const packets = await db.packet.findMany({
    where: { reviewId: run.id },
    include: {
      content: true,
      attempt: {
        select: {
          packets: {
            select: { reviews: { where: { overall: { not: null } }, select: { definition: true } } },
          },
        },
      },
    },
    orderBy: { id: 'asc' },
  });
  const jobs = run.panel.reviewers.flatMap((reviewer) => {
    const definition = hashReviewer(reviewer);
    return packets
      .filter(
        ({ attempt }) =>
          run.again ||
          !attempt?.packets.some(({ reviews }) => reviews.some((one) => one.definition === definition)),
      )
      .map((packet) => ({
        packet,
        reviewer,
        problem: packetContentSchema.parse(packet.content?.content).problem,
      }));
  });
  await db.review.createMany({
    data: jobs.flatMap(({ packet, reviewer, problem }) =>
      problem ? reviewRow(packet.id, reviewer, false, emptyOpinion(problem)) : [],
    ),
    skipDuplicates: true,
  });
  return jobs.filter(({ problem }) => !problem);
}

async function secondJobs({ db, run }: OpenReview): Promise<Job[]> {
  const disputes = { second: false, opinion: { path: ['disputes'], not: [] } };
  const packets = await db.packet.findMany({
    where: { reviewId: run.id, reviews: { some: disputes } },
    orderBy: { id: 'asc' },
  });
  return packets.map((packet) => ({ packet, reviewer: run.panel.second }));
}

/** A trial that faults or preflight ended is a review with an error. */
async function settleErrors(
  { db, run: { panel } }: OpenReview,
  experimentId: string,
  second: boolean,
): Promise<void> {
  const scores = await db.score.findMany({
    where: { experimentId, status: 'ERRORED' },
    include: { trial: true },
  });
  const data = scores.map(({ trial, reason, attemptId }) => {
    const reviewer = second
      ? panel.second
      : (panel.reviewers.find(({ name }) => name === trial.model) as Reviewer);
    return {
      ...reviewRow(trial.packetId as string, reviewer, second, emptyOpinion(reason ?? 'It did not run.')),
      attemptId,
    };
  });
  await db.review.createMany({ data, skipDuplicates: true });
}

async function endRun({ db, experiment, run }: OpenReview): Promise<void> {
  const { id: reviewId, registered, panel } = run;
  await db.reviewEvent.create({ data: { reviewId, kind: 'ENDED' } });
  if (registered || (await db.review.findFirst({ where: { packet: { reviewId } } }))) {
    const revision = (experiment.amendments.at(-1)?.revision ?? FIRST_REVISION) + 1;
    const reason = `Review by ${panel.reviewers.map(({ name }) => name).join(', ')}`;
    await db.amendment.create({
      data: {
        experimentId: experiment.id,
        revision,
        kind: 'REVIEW',
        reason,
        trialIds: [],
        details: { reviewId, registered },
      },
    });
    await makeLedgerRevisions(db, experiment.id);
  }
}

/** Packets are made while the trials run. The reviewers start after the last, so that their models load once. */
async function nextPackets({ db, experiment, run }: OpenReview): Promise<ReviewStep | null> {
  // First, so that no trial is scored between the last packets and the reviewers' start.
  const isUnfinished = await hasOpenTrials(db, { experimentId: experiment.id });
  await planPackets(db, experiment, run);
  const unpacked = await db.packet.findMany({
    where: { reviewId: run.id, content: null },
    take: PACKED_AT_ONCE,
  });
  const jobs = unpacked.map(({ id, task }) => ({
    packetId: id,
    inImage: findTaskRef(experiment.spec, task).inImage,
  }));
  if (jobs.length > 0) return { kind: 'pack', jobs };
  return experiment.state === 'PAUSED' || isUnfinished ? { kind: 'wait' } : null;
}

async function advance(review: OpenReview): Promise<ReviewStep> {
  const { db, run } = review;
  for (const [index, id] of listRoundIds(run).entries()) {
    const round = await findExperiment(db, { id });
    if (round && !round.finished) return { kind: 'follow', experimentId: id };
    if (round) await settleErrors(review, id, index > 0);
    if (round?.state === 'CANCELLED' || (!round && run.cancelled)) break;
    if (round) continue;
    const packing = index === 0 && (await nextPackets(review));
    if (packing) return packing;
    const jobs = await (index === 0 ? firstJobs : secondJobs)(review);
    if (jobs.length === 0) break;
    await startRound(review, id, jobs);
    return { kind: 'follow', experimentId: id };
  }
  return { kind: 'ended' };
}

/** What an experiment's oldest unfinished review needs next. Safe to repeat. */
export function nextReviewStep(ledger: Ledger, experimentId: string): Promise<ReviewStep> {
  return withExperimentLock(ledger, experimentId, async (db) => {
    const experiment = await getExperiment(db, experimentId);
    const run = experiment.reviews.find(({ finished }) => !finished);
    if (!run) return { kind: 'done' };
    const step = await advance({ db, experiment, run });
    if (step.kind === 'ended') await endRun({ db, experiment, run });
    return step;
  });
}

/** Closes a reviewer's trial. The first report stands. */
export function recordReview(ledger: Ledger, attemptId: string, opinion: Opinion): Promise<void> {
  return withQueue(ledger, async (db) => {
    const { trial } = await db.attempt.findUniqueOrThrow({
      where: { id: attemptId },
      include: { trial: true },
    });
    if (!(await hasOpenTrials(db, { trialId: trial.id, attemptId }))) return;
    const { review: run, id } = await db.packet.findUniqueOrThrow({
      where: { id: trial.packetId as string },
      include: { review: true },
    });
    const panel = panelSchema.parse(run.panel);
    const second = trial.experimentId !== run.id;
    const reviewer = second
      ? panel.second
      : (panel.reviewers.find(({ name }) => name === trial.model) as Reviewer);
    await db.review.create({ data: { ...reviewRow(id, reviewer, second, opinion), attemptId } });
    await closeTrials(
      db,
      { trialId: trial.id },
      { status: opinion.error ? 'ERRORED' : 'ACCEPTED', attemptId, reason: opinion.error },
    );
  });
}
