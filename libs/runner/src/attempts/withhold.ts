import { type AttemptEnd, type AttemptOrder, type TaskRef, WITHHELD } from '#libs/core/protocol';
import { errorCode } from '#libs/host/system';
import { TaskUnavailableError } from '#libs/tasks/task';

const WITHHELD_FEEDBACK =
  "Withheld, since it may quote the hidden tests' output. The attempt's transcript has it.";
const QUOTING_ERRORS = ['SandboxError', 'InputError', 'BadTreeError'];

/** An error about a sealed task's files would carry their names into logs and workflow histories. */
export function withholdingErrors<T>({ sealed }: Pick<TaskRef, 'sealed'>, work: Promise<T>): Promise<T> {
  return work.catch((error: Error) => {
    if (sealed && error instanceof TaskUnavailableError) throw new TaskUnavailableError(WITHHELD);
    const quotes = QUOTING_ERRORS.includes(error.name) || 'path' in error || 'cmd' in error;
    throw sealed && quotes ? new Error(`${errorCode(error) ?? error.name}: ${WITHHELD}`) : error;
  });
}

/** An engine's error may quote the prompt, and a sandbox's the agent's output. */
export function withholdCause({ task, variant }: AttemptOrder, end: AttemptEnd): AttemptEnd {
  const quotes = end.wallMs === null ? end.ending === 'INTERRUPTED' : end.ending === 'ENGINE_FAULT';
  if (quotes && task.sealed) return { ...end, cause: WITHHELD };
  return quotes && end.wallMs !== null && variant.feedbackOutput ? { ...end, cause: WITHHELD_FEEDBACK } : end;
}
