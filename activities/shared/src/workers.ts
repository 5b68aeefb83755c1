import { NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { FARM_SERVER_NAME, type JoinFile } from '#libs/core/protocol';
import { type Logger, pause, type TemporalTarget, untilAborted, untilAvailable } from '#libs/host/system';

export type { WorkerOptions };

const SHUTDOWN_WAIT_MS = 3000;

function installRuntime(log: Logger): void {
  const at =
    (level: 'trace' | 'debug' | 'info' | 'warn' | 'error') =>
    (message: string, details?: Record<string, unknown>): void => {
      const { error, activityType, workflowId } = details ?? {};
      log[level](
        { error: error instanceof Error ? error.message : error, activityType, workflowId },
        message,
      );
    };
  const logger = {
    trace: at('trace'),
    debug: at('debug'),
    info: at('debug'),
    warn: at('warn'),
    error: at('error'),
  };
  Runtime.install({
    logger: {
      ...logger,
      log: (level, ...rest) => logger[level.toLowerCase() as keyof typeof logger](...rest),
    },
    telemetryOptions: { logging: { filter: 'ERROR', forward: {} } },
    shutdownSignals: [],
    // Nothing reads them, and the gate passes none on.
    workerHeartbeatInterval: 0,
  });
}

/** For a node on another machine, with the PEM texts of its join file. */
export function buildGateTarget(address: string, namespace: string, tls: JoinFile['tls']): TemporalTarget {
  const clientCertPair = { crt: Buffer.from(tls.cert), key: Buffer.from(tls.key) };
  const serverRootCACertificate = Buffer.from(tls.ca);
  return {
    address,
    namespace,
    tls: { serverNameOverride: FARM_SERVER_NAME, serverRootCACertificate, clientCertPair },
  };
}

export function connectToTemporal({
  address,
  namespace,
  tls = false,
  apiKey,
}: TemporalTarget): Promise<NativeConnection> {
  // A server with API keys needs the namespace even for the first call, which names none.
  return NativeConnection.connect({ address, tls, apiKey, metadata: { 'temporal-namespace': namespace } });
}

export interface Workers {
  /** Works until the signal aborts. Rejects if a worker fails for good. */
  run(): Promise<void>;
}

/** Waits for Temporal, and makes a worker for each set of options. */
export async function createWorkers(
  settings: TemporalTarget,
  options: WorkerOptions[],
  log: Logger,
  signal: AbortSignal,
): Promise<Workers> {
  installRuntime(log);
  const connection = await untilAvailable('Temporal', () => connectToTemporal(settings), log, signal);
  const workers = await Promise.all(
    options.map((own) => Worker.create({ connection, namespace: settings.namespace, ...own })),
  );
  return {
    async run(): Promise<void> {
      const stopping = untilAborted(signal);
      const running = Promise.all(workers.map((worker) => worker.runUntil(stopping)));
      // With Temporal down, a worker would wait for ever to say goodbye.
      await Promise.race([running, stopping.then(() => pause(SHUTDOWN_WAIT_MS))]);
    },
  };
}
