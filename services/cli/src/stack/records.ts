import { writeFile } from 'node:fs/promises';
import { z } from 'zod';
import {
  endProcess,
  isAlive,
  isOutOfSpace,
  processIdentitySchema,
  readJson,
  writeJsonDurably,
} from '#libs/host/system';
import { inHome } from './home.js';

/** In the order in which they start. */
export const SERVICE_NAMES = [
  'postgres',
  'minio',
  'temporal',
  'controller',
  'api',
  'node',
  'prometheus',
  'grafana',
] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];
type ProcessName = ServiceName | 'supervisor';

const STOP_GRACE_MS = 30_000;
/** More than any record has, and no more than a block. */
const RECORD_BYTES = 512;

/** What `up` asks of the supervisor. */
const planSchema = z.object({
  /** Of the services that are not Trialfarm's own code, those that it runs. */
  programs: z.partialRecord(z.enum(SERVICE_NAMES), z.string()),
  /** It gives the embedded Temporal a network of its own. Null on macOS, and for an external Temporal. */
  bubblewrap: z.string().nullable().default(null),
  /** Null under --no-node. */
  node: z.object({ name: z.string(), file: z.string(), hash: z.string() }).nullable(),
  /** The node file last given with --config. */
  lastConfig: z.string().nullable(),
});
export type Plan = z.output<typeof planSchema>;

const recordSchema = processIdentitySchema.extend({
  /** How often in a row it has died soon after starting. */
  failures: z.int(),
});
export type ProcessRecord = z.output<typeof recordSchema>;

// These files only say what was running. One that a crash has garbled says that nothing is.
function readRunFile<Value>(name: string, schema: z.ZodType<Value>): Promise<Value | null> {
  return readJson(inHome('run', `${name}.json`), schema).catch(() => null);
}

export function readPlan(): Promise<Plan | null> {
  return readRunFile('plan', planSchema);
}

export function writePlan(plan: Plan): Promise<void> {
  return writeJsonDurably(inHome('run', 'plan.json'), plan);
}

export function readRecord(name: ProcessName): Promise<ProcessRecord | null> {
  return readRunFile(name, recordSchema);
}

export async function writeRecord(name: ProcessName, record: ProcessRecord): Promise<void> {
  const file = inHome('run', `${name}.json`);
  await writeJsonDurably(file, record).catch((error: unknown) => {
    if (!isOutOfSpace(error)) throw error;
    // Over the old record, it needs no new block.
    return writeFile(file, JSON.stringify(record).padEnd(RECORD_BYTES), { flag: 'r+' });
  });
}

/** Null if it is not running. A stale record, even one whose pid is in use again, never passes. */
export async function findRunningProcess(name: ProcessName): Promise<ProcessRecord | null> {
  const record = await readRecord(name);
  return record && isAlive(record) ? record : null;
}

export async function stopProcess(name: ProcessName): Promise<void> {
  const record = await findRunningProcess(name);
  // On SIGTERM, Postgres would wait for its clients to leave.
  if (record) await endProcess(record, name === 'postgres' ? 'SIGINT' : 'SIGTERM', STOP_GRACE_MS);
}

export function listServices(plan: Plan): ServiceName[] {
  const wanted = { ...plan.programs, controller: true, api: true, node: plan.node };
  return SERVICE_NAMES.filter((name) => wanted[name]);
}
