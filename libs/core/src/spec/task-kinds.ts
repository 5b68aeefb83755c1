/** What the ledger and a spec's checks must know of a task's format, without loading the code that runs it. */
export interface TaskCapabilities {
  /** The format's name in messages. */
  title: string;
  /**
   * Where a grade comes from.
   * - `checks`: the farm runs the task's checks on the stored work, at any time.
   * - `verifier`: a program runs in the agent's live environment, and its verdict is stored. It can run again on saved files.
   * - `evaluator`: the user runs a program elsewhere, and the trial waits for its report.
   */
  gradedBy: 'checks' | 'verifier' | 'evaluator';
  /** The stored workspace holds all of the work, so a reviewer can be given it. */
  keepsWork: boolean;
  /** The task chooses its paths, so it needs a sandbox that can put a folder anywhere. */
  needsMounts: boolean;
}

const NATIVE = { title: 'Trialfarm', gradedBy: 'checks', keepsWork: true, needsMounts: false } as const;

const CAPABILITIES = {
  code: NATIVE,
  answer: NATIVE,
  open: NATIVE,
  'swe-bench': { title: 'SWE-bench', gradedBy: 'evaluator', keepsWork: true, needsMounts: false },
  harbor: { title: 'Harbor', gradedBy: 'verifier', keepsWork: false, needsMounts: true },
} satisfies Record<string, TaskCapabilities>;

export type TaskKind = keyof typeof CAPABILITIES;
export const TASK_KINDS = Object.keys(CAPABILITIES) as TaskKind[];

export function capabilitiesOf({ kind }: { kind: TaskKind }): TaskCapabilities {
  return CAPABILITIES[kind];
}
