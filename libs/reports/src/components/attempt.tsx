import { type AttemptResult, describeOffload, type Measurements, type Rewards } from '#libs/core/protocol';
import {
  count,
  describeCredit,
  describeEnergy,
  duration,
  inWords,
  orDash,
  type ShownOffload,
  testsText,
} from '#libs/reports/words';
import { Aside, type Content, Facts, Notice, Table } from './basics.js';
import type { ShownCheck } from './checks.js';

type ShownAttempt = Pick<
  AttemptResult,
  | 'ending'
  | 'exitCode'
  | 'grade'
  | 'tests'
  | 'testCredit'
  | 'wallMs'
  | 'queuedMs'
  | 'overlap'
  | 'turns'
  | 'promptTokens'
  | 'completionTokens'
  | 'energyJoules'
  | 'node'
  | 'hardware'
  | 'engineBuild'
  | 'modelId'
  | 'scripted'
> & {
  energyScope: string | null;
  offload: ShownOffload | null;
  rewards?: unknown;
  measurements: Pick<Measurements, 'modelMs' | 'toolMs' | 'toolCalls' | 'counters'> | null;
};

function describeRewards(rewards: unknown): string {
  return Object.entries((rewards ?? {}) as Rewards)
    .map(([name, reward]) => `${name} ${Number(reward.toFixed(4))}`)
    .join(', ');
}

export function AttemptFacts({ attempt }: { attempt: ShownAttempt }): Content {
  const {
    ending,
    exitCode,
    wallMs,
    queuedMs,
    overlap,
    promptTokens,
    completionTokens,
    tests,
    measurements: seen,
  } = attempt;
  return (
    <Facts
      entries={[
        ['Ending', ending && `${inWords(ending)}${exitCode === null ? '' : `, with code ${exitCode}`}`],
        ['Grade', attempt.grade],
        ['Tests passed', tests && testsText(tests)],
        ['Partial credit', tests && attempt.testCredit && describeCredit(attempt.testCredit)],
        ['Rewards', describeRewards(attempt.rewards)],
        ['Time', wallMs && duration(wallMs)],
        ['In the model, in tools', seen && `${duration(seen.modelMs)}, ${duration(seen.toolMs)}`],
        [
          'Waited for the engine',
          (overlap ?? 1) > 1 && `${orDash(queuedMs, duration)}, as one of ${overlap}`,
        ],
        ['Turns', attempt.turns],
        ['Tool calls', seen?.toolCalls],
        ['Tokens in, out', promptTokens && `${count(promptTokens)}; ${orDash(completionTokens, count)}`],
        ['Energy', describeEnergy(attempt.energyJoules, [attempt.energyScope])],
        ['Ran on', `${attempt.node} (${attempt.hardware})`],
        ['Offload', attempt.offload && describeOffload(attempt.offload)],
        ['Engine build', attempt.engineBuild],
        ['Model', `${attempt.modelId}${attempt.scripted ? ' (scripted)' : ''}`],
        ...(seen?.counters ?? []).map(({ name, count: matches }): [string, Content] => [name, matches]),
      ]}
    />
  );
}

/** What a reader of its checks must know. */
export function AttemptNotes({
  attempt,
}: {
  attempt: Pick<AttemptResult, 'feedbackOutput' | 'gradingCut' | 'ignoredFiles'>;
}): Content {
  return [
    attempt.feedbackOutput && (
      <Notice>
        This variant shows the agent the output of the checks that it fails, hidden tests included.
      </Notice>
    ),
    attempt.gradingCut && <Aside>This grading was too large to keep whole, and lacks some details.</Aside>,
    attempt.ignoredFiles.length > 0 && (
      <Aside>Changed, and left out of grading: {attempt.ignoredFiles.join(', ')}</Aside>
    ),
  ];
}

interface ShownRound {
  number: number;
  stage: string | null;
  feedback: boolean;
  grade: string;
  checks: (Pick<ShownCheck, 'name' | 'passed'> & { tests?: { passed: number; total: number } | null })[];
  rewards?: unknown;
}

export function RoundsTable({ rounds }: { rounds: ShownRound[] }): Content {
  const rows = rounds.map(({ number, stage, feedback, grade, checks, rewards }) => [
    number,
    feedback ? 'feedback' : (stage ?? 'first'),
    rewards ? `${grade}: ${describeRewards(rewards)}` : grade,
    checks
      .filter(({ passed }) => !passed)
      .map(({ name, tests }) => (tests?.total ? `${name} (${testsText(tests)} passed)` : name))
      .join(', ') || '–',
  ]);
  return <Table head={['Round', 'Prompt', 'Grade', 'Failed']} rows={rows} />;
}
