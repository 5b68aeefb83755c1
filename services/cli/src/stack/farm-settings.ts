import { z } from 'zod';

export const STORE_NAMES = ['postgres', 'minio', 'temporal'] as const;
export type StoreName = (typeof STORE_NAMES)[number];

export const PORT_NAMES = [
  ...['api', 'gate', 'sharedUi', 'temporal', 'temporalUi', 'temporalMetrics'],
  ...['postgres', 'minio', 'controller', 'prometheus', 'grafana'],
] as const;

/** Chosen at the first `up`, and kept. */
export const farmSettingsSchema = z.object({
  /** 0 for a port that `up` has yet to choose. */
  ports: z.record(z.enum(PORT_NAMES), z.int().default(0)),
  /** The IP address last given to `up --listen`. */
  listen: z.string().nullable(),
  /** What came with it. */
  plainHttp: z.boolean().default(false),
  certificate: z.object({ certFile: z.string(), keyFile: z.string() }).nullable().default(null),
  allowedHosts: z.array(z.string()).default([]),
  token: z.string(),
  readOnlyToken: z.string(),
  postgresPassword: z.string(),
  minioPassword: z.string(),
  /** Without it, sealed tasks and their evidence cannot be read. */
  sealKey: z.string(),
  /** The variables of each store that someone else runs. Kept, so that an `up` without them opens no empty one. */
  external: z.partialRecord(z.enum(STORE_NAMES), z.record(z.string(), z.string().optional())),
});
export type FarmSettings = z.output<typeof farmSettingsSchema>;
