import { ARTIFACT } from '#libs/core/protocol';
import { DiskBase } from '#libs/sandbox';
import { type AgentSpec, isPackaged } from '#libs/core/spec';
import { writeJsonDurably } from '#libs/host/system';
import { TaskUnavailableError } from '#libs/tasks/task';
import type { TaskEnvironment } from '../environment.js';
import type { PrepareJob } from '../format.js';
import { blameErrors } from './known-answers.js';
import { copyWorkdir, noteHeld, saveHeld } from './save.js';
import type { HarborSpec, HarborStep } from './spec.js';
import { HarborTrial } from './trial.js';

function withServers(agent: AgentSpec, { mcp }: HarborSpec): AgentSpec {
  if (mcp.length === 0 || !isPackaged(agent) || agent.kind === 'aider') return agent;
  const servers = mcp.map(
    ({ name, command, args }) => [name, { command: [command, ...args], env: {} }] as const,
  );
  return { ...agent, mcp: { ...Object.fromEntries(servers), ...agent.mcp } } as AgentSpec;
}

/** One environment for all of a Harbor task's steps. Its verifier may need what the agent left running, so it runs here. */
export async function prepareHarborTrial(job: PrepareJob): Promise<TaskEnvironment> {
  const { provider, task, inImage, folder, agent, limits, copies, artifactFile, shutdown } = job;
  const known = { provider, task, inImage, folder };
  const isReference = agent.kind === 'reference';
  const trial = await HarborTrial.open({
    ...known,
    readOnly: job.readOnly,
    memoryBytes: limits.memoryBytes,
    logFile: artifactFile,
    signal: shutdown,
  });
  const {
    spec,
    environment: { place },
  } = trial;
  const stepAt = (index: number): HarborStep => spec.steps[index] as HarborStep;
  let isCompared = false;
  let diskBase: DiskBase | null = null;
  /** The step whose verifier has yet to run. */
  let open: HarborStep | null = stepAt(0);
  try {
    if (!(await trial.enter(open, isReference)))
      throw new TaskUnavailableError(trial.verdict.steps[0]?.error?.message);
    isCompared = place.workdir !== '/' && (await copyWorkdir(job, place, place.workdir, copies.before));
    if (limits.diskBytes) diskBase = await DiskBase.of(place.store);
  } catch (error) {
    await trial.close();
    throw error;
  }

  return {
    agent: withServers(agent, spec),
    imageId: place.imageId,
    packages: [],
    workdir: place.workdir,
    diskBase,
    stages: spec.steps.map((step, index) => ({
      prompt: task.prompts[index] ?? '',
      before: 'restart',
      hosts: step.agent.hosts,
      wallMs: step.agent.timeoutMs,
    })),
    run: (stage, command) =>
      place.run(
        { ...command, env: { ...command.env, ...(isReference && trial.solutionEnv) } },
        stepAt(stage).agent.user,
      ),
    failedChecks: async () => ({ failed: [] }),
    keep: async () => undefined,
    async advance({ stage }): Promise<boolean> {
      const goesOn =
        (await trial.verify(stepAt(stage))) && (await trial.enter(stepAt(stage + 1), isReference));
      open = goesOn ? stepAt(stage + 1) : null;
      return goesOn;
    },
    verifier: {
      async hold(isGraded): Promise<void> {
        const { address, workdir, imageId } = place;
        const { steps } = trial.verdict;
        const state = { imageId, memoryBytes: limits.memoryBytes, steps, isStepOpen: open !== null };
        await place.setHeld(true);
        await noteHeld(job, {
          address,
          workdir: isCompared ? workdir : null,
          state: isGraded ? state : null,
        });
      },
      save: () => saveHeld(job, place).finally(() => place.setHeld(false)),
      async run(): Promise<void> {
        if (open && !shutdown.aborted) await trial.verify(open);
        await trial.close();
        const verdict = shutdown.aborted ? null : await blameErrors(trial.verdict, known);
        if (!shutdown.aborted) await writeJsonDurably(artifactFile(ARTIFACT.verdict), verdict);
      },
    },
    close: () => trial.close(),
  };
}
