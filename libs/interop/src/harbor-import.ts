// Harbor's and Terminal-Bench's results, as rows that an import reads.

import { z } from 'zod';
import { groupBy } from '#libs/collections';
import { isFullReward } from '#libs/protocol';
import { parseValue } from '#libs/spec';

export interface ForeignTrial {
  task: string;
  model: string;
  agent: string;
  /** Null if it has no valid reward. */
  accepted: boolean | null;
  seconds: number | null;
}

const time = z.string().nullish();
const timing = z.object({ started_at: time, finished_at: time }).nullish();
const exception = z.object({ exception_type: z.string() }).nullish();

/** For files from before `reward_valid`: the agent's own failures, after which the reward counts. */
const COUNTED =
  /^(AgentTimeout|NonZeroAgentExitCode|ContextLengthExceeded|ContextWindowExceeded|OutputLengthExceeded|OutputTokenExceeded)Error$/;

const harborTrial = z.object({
  task_name: z.string(),
  agent_info: z.object({
    name: z.string(),
    model_info: z.object({ name: z.string(), provider: z.string().nullish() }).nullish(),
  }),
  verifier_result: z.object({ rewards: z.record(z.string(), z.number()).nullish() }).nullish(),
  reward_valid: z.boolean().optional(),
  exception_info: exception,
  agent_execution: timing,
  step_results: z.array(z.object({ agent_execution: timing })).nullish(),
});

const terminalBenchResults = z.object({
  results: z.array(
    z.object({
      task_id: z.string(),
      is_resolved: z.boolean().nullish(),
      failure_mode: z.string().default('unset'),
      agent_started_at: time,
      agent_ended_at: time,
    }),
  ),
});
const terminalBenchRun = z.object({ agent_name: z.string().nullish(), model_name: z.string().nullish() });
/** With these the agent never had its chance. Terminal-Bench itself counts them as unresolved. */
const NOT_THE_AGENTS = ['agent_installation_failed', 'unknown'];

function secondsBetween(start: string | null | undefined, end: string | null | undefined): number | null {
  const seconds = (Date.parse(end ?? '') - Date.parse(start ?? '')) / 1000;
  return seconds >= 0 ? seconds : null;
}

export function readHarborTrial(result: unknown, file: string): ForeignTrial {
  const trial = parseValue(harborTrial, result, file);
  const {
    agent_info: { name: agent, model_info: model },
    exception_info: failure,
  } = trial;
  const rewards = trial.verifier_result?.rewards ?? null;
  const isValid =
    trial.reward_valid ?? (rewards !== null && (!failure || COUNTED.test(failure.exception_type)));
  const spans = (trial.agent_execution ? [trial] : (trial.step_results ?? [])).flatMap(
    ({ agent_execution: span }) => secondsBetween(span?.started_at, span?.finished_at) ?? [],
  );
  return {
    ...{
      task: trial.task_name,
      agent,
      model: [model?.provider, model?.name].filter(Boolean).join('/') || 'none',
    },
    accepted: isValid ? isFullReward(rewards) : null,
    seconds: spans.length > 0 ? spans.reduce((sum, seconds) => sum + seconds) : null,
  };
}

/** `run` is its run_metadata.json, if there is one. */
export function readTerminalBench(results: unknown, run: unknown, file: string): ForeignTrial[] {
  const { agent_name: agent, model_name: model } = parseValue(
    terminalBenchRun,
    run ?? {},
    'run_metadata.json',
  );
  return parseValue(terminalBenchResults, results, file).results.map((trial) => ({
    ...{ task: trial.task_id, agent: agent ?? 'default', model: model ?? 'none' },
    accepted: trial.is_resolved ?? (NOT_THE_AGENTS.includes(trial.failure_mode) ? null : false),
    seconds: secondsBetween(trial.agent_started_at, trial.agent_ended_at),
  }));
}

/** As JSON Lines. Trials of one arm and task are numbered in the order given. */
export function rowsOf(trials: ForeignTrial[]): string {
  const alike = groupBy(trials, ({ task, model, agent }) => JSON.stringify([task, model, agent]));
  return [...alike.values()]
    .flatMap((group) =>
      group.map((trial, index) => `${JSON.stringify({ ...trial, repetition: index + 1 })}\n`),
    )
    .join('');
}
