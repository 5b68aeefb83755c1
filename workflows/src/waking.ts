import {
  condition,
  defineSignal,
  getExternalWorkflowHandle,
  isCancellation,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { type Timeouts, WAKE_SIGNAL } from '#libs/protocol/temporal';

const wakeSignal = defineSignal(WAKE_SIGNAL);

/** Lets a workflow sleep until the ledger may have changed. */
export class Alarm {
  private rung = false;

  constructor() {
    setHandler(wakeSignal, () => this.ring());
  }

  get hasRung(): boolean {
    return this.rung;
  }

  ring(): void {
    this.rung = true;
  }

  /** Returns at once if it rang since the last wait. */
  async wait(atMostMs: number): Promise<void> {
    if (!this.rung) await condition(() => this.rung, atMostMs);
    this.rung = false;
  }

  /** Waits for the work to end, which gives false, or for a ring. */
  async ringsBefore(work: Promise<unknown>): Promise<boolean> {
    let ended = false;
    void Promise.allSettled([work]).then(() => (ended = true));
    await condition(() => ended || this.rung);
    if (!ended) this.rung = false;
    return !ended;
  }
}

/** A signal is only a hint. A workflow that is missing is started by the controller, and reads the ledger. */
export async function wake(workflowId: string): Promise<void> {
  try {
    await getExternalWorkflowHandle(workflowId).signal(wakeSignal);
  } catch (error) {
    if (isCancellation(error)) throw error;
  }
}

export function historyIsLong({ historyEvents }: Timeouts): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return historyLength > historyEvents || continueAsNewSuggested;
}
