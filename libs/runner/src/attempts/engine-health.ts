import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { findGpuLoss, probeEngine } from '#libs/engines/drivers';
import { ARTIFACT } from '#libs/core/protocol';
import { withDeadline } from '#libs/host/system';
import type { ExchangeOutline } from '#libs/analysis/wire';
import type { AgentRun } from './agent-run.js';
import type { ReadyEngine } from './engine-manager.js';
import type { Seat } from './overlap/seat.js';
import type { SpoolEntry } from './spool.js';

const HANG_SILENCE_MS = 2000;
const MAX_ENGINE_LOG_BYTES = 16 * 1024 ** 2;

/**
 * Gives a function that saves the engine's log of its load and of the time since this call, and gives the latter.
 * The turns of other attempts are left out.
 */
export async function followLog(
  { running: { logFile }, loadLog }: ReadyEngine,
  entry: SpoolEntry,
  prefix: string,
  seat: Seat | null,
): Promise<() => Promise<string>> {
  if (logFile || loadLog) await writeFile(entry.artifact(prefix + ARTIFACT.loadLog), loadLog);
  if (!logFile) return async () => '';
  const readSize = (): number => statSync(logFile, { throwIfNoEntry: false })?.size ?? 0;
  /** In turn, where one of its own parts begins and where that ends. */
  const bounds = seat ? [] : [readSize()];
  seat?.watchTurns(() => {
    if (seat.hadLastTurn !== (bounds.length % 2 === 1)) bounds.push(readSize());
  });
  return async () => {
    const copy = entry.artifact(prefix + ARTIFACT.engineLog);
    const size = readSize();
    async function* readOwnParts(file: string): AsyncIterable<Buffer> {
      for (let index = 0; index < bounds.length; index += 2) {
        const start = Math.max(bounds[index] ?? 0, size - MAX_ENGINE_LOG_BYTES);
        const end = (bounds[index + 1] ?? size) - 1;
        if (start <= end) yield* createReadStream(file, { start, end });
      }
    }
    await pipeline(readOwnParts(logFile), createWriteStream(copy));
    return readFile(copy, 'utf8');
  };
}

/** Waits out work that was left running for nobody. Gives the failure if the engine has hung. */
export async function settleEngine(
  exchanges: ExchangeOutline[],
  { spec, route }: ReadyEngine,
  { shutdown, seat }: Pick<AgentRun, 'shutdown' | 'seat'>,
): Promise<string | null> {
  const last = exchanges.findLast(({ forwarded }) => forwarded);
  if (last?.closedBy !== 'agent' && last?.closedBy !== 'farm') return null;
  const probe = (): ReturnType<typeof probeEngine> =>
    withDeadline(spec.probeTimeout, shutdown, (signal) =>
      probeEngine(route.upstream, route.modelName, signal),
    );
  const { problem } = await (seat ? seat.inTurn(shutdown, probe) : probe());
  // A model that was still writing when it was cut off earns no retry, whatever the probe meets.
  // Before the first token, bytes only keep the stream open.
  const wasSilent =
    last.firstTokenMs === null || last.durationMs - Number(last.lastByteMs) >= HANG_SILENCE_MS;
  return problem && wasSilent && !shutdown.aborted
    ? `a request hung, and the engine then failed a probe: ${problem}`
    : null;
}

/**
 * A GPU that was lost at any point spoils the attempt, even if later requests were answered. An engine may
 * log what the model wrote, so its log counts only beside a request that failed or hung.
 */
export function gpuLossIn(exchanges: ExchangeOutline[], log: string): string | null {
  const failed = exchanges.filter(
    ({ engineFault, blame, error }) => engineFault || (blame && error === null),
  );
  const hung = exchanges.some(({ closedBy, firstByteMs }) => closedBy !== null && firstByteMs === null);
  const sign =
    findGpuLoss(failed.map(({ error }) => error).join('\n')) ??
    (failed.length > 0 || hung ? findGpuLoss(log) : null);
  return sign && `the engine lost its GPU (${sign})`;
}
