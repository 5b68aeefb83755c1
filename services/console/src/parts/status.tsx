import type { Counts } from '#libs/analysis/stats';
import type { ExperimentState, TrialStatus } from '#libs/client/graphql';
import { Badge, type Content, type Tone } from '#libs/reports/components';
import { count, duration, inWords } from '#libs/reports/words';
import { experimentAddress } from '../addresses.js';
import { Dotted } from './page.js';

export const STATE_TONES: Record<ExperimentState, Tone> = {
  PREFLIGHT: 'busy',
  RUNNING: 'busy',
  PAUSED: 'warn',
  COMPLETED: 'good',
  CANCELLED: 'quiet',
  FAILED: 'bad',
};
export const STATUS_TONES: Record<TrialStatus, Tone> = {
  ACCEPTED: 'good',
  REJECTED: 'bad',
  INVALID: 'warn',
  ERRORED: 'warn',
  SKIPPED: 'quiet',
  RUNNING: 'busy',
  PENDING: 'quiet',
};
const ENDED = ['accepted', 'rejected', 'invalid', 'errored', 'skipped'] as const;

export function StateBadge({
  state,
  importedFrom,
}: {
  state: ExperimentState;
  importedFrom?: string | null;
}): Content {
  return importedFrom ? (
    <Badge tone="quiet">Imported</Badge>
  ) : (
    <Badge tone={STATE_TONES[state]}>{inWords(state)}</Badge>
  );
}

export function StatusBadge({ status }: { status: TrialStatus }): Content {
  return <Badge tone={STATUS_TONES[status]}>{inWords(status)}</Badge>;
}

function countEnded(counts: Counts): number {
  return ENDED.reduce((sum, status) => sum + counts[status], 0);
}

/** The trials by status, as a bar and as links to them. */
export function Progress({
  id,
  counts,
  revision,
}: {
  id: string;
  counts: Counts;
  revision?: number | undefined;
}): Content {
  const ended = countEnded(counts);
  const linkTo = (text: string, status?: string): Content => (
    <a href={experimentAddress(id, 'trials', { status: status?.toUpperCase(), revision })}>{text}</a>
  );
  const all = ended < counts.planned ? `${count(ended)} of ${count(counts.planned)}` : count(counts.planned);
  return (
    <div class="progress">
      <div class="bar" aria-hidden="true">
        {ENDED.map((status) => (
          <i class={status} style={{ width: `${(100 * counts[status]) / counts.planned}%` }} />
        ))}
      </div>
      <small>
        <Dotted
          parts={[
            linkTo(`${all} ${counts.planned === 1 ? 'trial' : 'trials'}`),
            ...ENDED.map(
              (status) => counts[status] > 0 && linkTo(`${count(counts[status])} ${status}`, status),
            ),
          ]}
        />
      </small>
    </div>
  );
}

/** In whole seconds or minutes, so that it does not flicker. */
export function describeRoughly(ms: number): string {
  const unit = ms < 120_000 ? 1000 : 60_000;
  return duration(Math.max(1, Math.round(ms / unit)) * unit);
}

export function describeTimeLeft(msLeft: number | null | undefined): string | null {
  return typeof msLeft === 'number' ? `about ${describeRoughly(msLeft)} left` : null;
}

/** In the reader's own zone. */
export function Time({ at }: { at: string }): Content {
  return (
    <time class="whole" datetime={at}>
      {new Date(at).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23' })}
    </time>
  );
}
