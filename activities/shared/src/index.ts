import { Context } from '@temporalio/activity';
import { ApplicationFailure, TemporalFailure } from '@temporalio/common';
import { cutText, type FailureType } from '#libs/core/protocol';
import { messageOf } from '#libs/host/system';

export * from './concealed.js';

export interface FailureKind {
  type: FailureType;
  retry: boolean;
}

/** A message may quote all that a program printed, and Temporal refuses a failure of over 2 MB. */
const MAX_MESSAGE_CHARS = 8000;

type Activity = (...args: never[]) => Promise<unknown>;

async function supervise(
  work: () => Promise<unknown>,
  kindOf: (error: unknown) => FailureKind,
): Promise<unknown> {
  const context = Context.current();
  const beat = setInterval(() => context.heartbeat(), (context.info.heartbeatTimeoutMs ?? 60_000) / 4);
  try {
    // The SDK also cancels an activity when the server is merely down. That only detaches us: the work
    // never sees the cancellation, and the next try joins it.
    return await Promise.race([work(), context.cancelled]);
  } catch (error) {
    if (error instanceof TemporalFailure) throw error;
    const { type, retry } = kindOf(error);
    const message = cutText(messageOf(error).trim(), MAX_MESSAGE_CHARS);
    throw ApplicationFailure.create({ message, type, nonRetryable: !retry });
  } finally {
    clearInterval(beat);
  }
}

/** Makes each activity send heartbeats on a timer, and fail with a type and a sentence. */
export function supervised<Activities extends Record<keyof Activities, Activity>>(
  kindOf: (error: unknown) => FailureKind,
  activities: Activities,
): Activities {
  const wrapped = Object.entries<Activity>(activities).map(([name, activity]) => [
    name,
    (...args: never[]): Promise<unknown> => supervise(() => activity(...args), kindOf),
  ]);
  return Object.fromEntries(wrapped) as Activities;
}
