import { percent } from '#libs/analysis/stats';
import type { NodeState } from '#libs/client/graphql';
import { describeOffload } from '#libs/core/protocol';
import { describeBytes } from '#libs/core/spec';
import { Badge, type Content, Facts, type Tone } from '#libs/reports/components';
import { count } from '#libs/reports/words';
import { trialAddress } from '../addresses.js';
import { api } from '../api/client.js';
import type { Activity } from '../api/farm.js';
import { Action } from '../parts/action.js';
import { Dotted } from '../parts/page.js';
import { describeRoughly, Time } from '../parts/status.js';

type Machine = Activity['machines'][number];
type Work = Activity['nodes'][number];

const STATES: Record<NodeState, [string, Tone]> = {
  BUSY: ['Working', 'good'],
  LOADING: ['Loading', 'busy'],
  STARTING: ['Starting', 'busy'],
  UNCLAIMED: ['Starting', 'busy'],
  LEFT_TO_OTHERS: ['Waiting', 'warn'],
  NOT_ELIGIBLE: ['Waiting', 'warn'],
  NO_WORK: ['Idle', 'quiet'],
  PAUSED: ['Paused', 'warn'],
  DRAINED: ['Drained', 'warn'],
  PROBLEM: ['Problem', 'bad'],
  OFFLINE: ['Offline', 'bad'],
};

function Gauge({ name, share, text }: { name: string; share: number | null; text: Content }): Content {
  return (
    <div class="gauge">
      <small>{name}</small>
      <small>{text}</small>
      {share !== null && (
        <div class="bar" aria-hidden="true">
          <i style={{ width: percent(Math.min(1, share)) }} />
        </div>
      )}
    </div>
  );
}

function MemoryGauge({
  name,
  used,
  total,
  notes = [],
}: {
  name: string;
  used: number | null;
  total: number | null;
  notes?: Content[];
}): Content {
  const isKnown = used !== null && total !== null && total > 0;
  const text = (
    <Dotted
      parts={[
        isKnown ? `${describeBytes(used)} of ${describeBytes(total)}` : 'memory not measured',
        ...notes,
      ]}
    />
  );
  return <Gauge name={name} share={isKnown ? used / total : null} text={text} />;
}

function Memory({ telemetry }: { telemetry: NonNullable<Machine['telemetry']> }): Content {
  const { gpus, memoryAvailableBytes: available, memoryTotalBytes: total } = telemetry;
  return [
    gpus.map(({ name, vramUsedBytes, vramTotalBytes, sharedTotalBytes, powerWatts, temperatureCelsius }) => (
      <MemoryGauge
        name={name}
        used={vramUsedBytes}
        total={sharedTotalBytes ?? vramTotalBytes}
        notes={[
          powerWatts !== null && `${Math.round(powerWatts)} W`,
          temperatureCelsius !== null && `${Math.round(temperatureCelsius)} °C`,
        ]}
      />
    )),
    <MemoryGauge
      name="Memory"
      used={total === null || available === null ? null : total - available}
      total={total}
    />,
  ];
}

function Trials({ trials }: Pick<Work, 'trials'>): Content {
  return trials.map(({ trialId, experimentId, elapsedMs }) => (
    <p class="running">
      <a href={trialAddress(trialId)}>{trialId.slice(experimentId.length + 1)}</a>
      <small class="whole">{describeRoughly(elapsedMs)}</small>
    </p>
  ));
}

/** A node that only grades has no `work`. */
export function NodeCard({ machine, work }: { machine: Machine; work: Work | undefined }): Content {
  const { name, hardware, online, drained, slots, overlap, overlapNow, offload, telemetry, lastSeenAt } =
    machine;
  const [state, tone] =
    work || !online ? STATES[work?.state ?? 'OFFLINE'] : (['Grading only', 'quiet'] as const);
  const { reason, models = [], trials = [], tokensPerSecond = null, engineShare = null } = work ?? {};
  const about = [
    hardware,
    slots > 1 && `${slots} slots`,
    overlap > 1 &&
      (online && overlapNow < overlap
        ? `overlap ${overlapNow} for now, of ${overlap}`
        : `overlap ${overlap}`),
    online && telemetry?.powerSource === 'battery' && 'on battery',
  ];
  return (
    <section class="card node">
      <div class="node-head">
        <h2>
          {name} <Badge tone={tone}>{state}</Badge>
        </h2>
        <Action
          text={drained ? 'Resume' : 'Drain'}
          act={() =>
            api.mutation({ [drained ? 'resumeNode' : 'drainNode']: { __args: { name }, drained: true } })
          }
        />
      </div>
      <p class="aside">
        <Dotted parts={about} />
      </p>
      <div class="doing">
        <Trials trials={trials} />
        {online && reason && <p>{reason.charAt(0).toUpperCase() + reason.slice(1)}</p>}
        {drained && trials.length > 0 && <p>Draining: it starts no more trials</p>}
        {!online && (
          <p>
            {lastSeenAt ? (
              <>
                Last seen <Time at={lastSeenAt} />
              </>
            ) : (
              'It has not yet joined'
            )}
          </p>
        )}
      </div>
      {online && work && (
        <Facts
          entries={[
            [
              'Model',
              <>
                {models.join(' + ') || 'none loaded'}{' '}
                {offload && (
                  <small class={offload.spilled ? 'warn' : undefined}>{describeOffload(offload)}</small>
                )}
              </>,
            ],
            ['Speed', tokensPerSecond === null ? '–' : `${count(tokensPerSecond)} tokens/s`],
          ]}
        />
      )}
      {engineShare !== null && (
        <Gauge
          name="Engine at work"
          share={engineShare}
          text={`${Math.round(100 * engineShare)}% of the last minute`}
        />
      )}
      {online && telemetry && <Memory telemetry={telemetry} />}
    </section>
  );
}
