// Every environment variable that Trialfarm reads. The manual's list of settings is made from this file.

import { z } from 'zod';
import { InputError } from '#libs/core/spec';
import { DEFAULT_TIMEOUTS } from '#libs/core/temporal';

const text = z.string();
const port = z.coerce.number('expected a port').int('expected a port').min(1).max(65_535);
const programPath = (name: string): z.ZodOptional<z.ZodString> =>
  text.optional().describe(`The ${name} program to use, in place of any other.`);

const timeouts = text
  .transform((json, context): unknown => {
    try {
      return JSON.parse(json);
    } catch {
      return context.addIssue('expected JSON');
    }
  })
  .pipe(z.partialRecord(z.enum(Object.keys(DEFAULT_TIMEOUTS)), z.number().positive()))
  .transform((given) => ({ ...DEFAULT_TIMEOUTS, ...given }));

/** For the command and for every service. */
export const machineSettings = z.object({
  TRIALFARM_HOME: text
    .optional()
    .describe(
      "One farm's data, secrets, `node.yaml` and `logs/`. Default: `~/.local/share/trialfarm`; for root, `/var/lib/trialfarm`.",
    ),
  TRIALFARM_CACHE: text
    .optional()
    .describe(
      'Programs, agents, toolchains and weights. Homes of one user may share it. Default: `~/.cache/trialfarm`; for root, `/var/cache/trialfarm`.',
    ),
  TRIALFARM_LOG_LEVEL: text.toLowerCase().default('info').describe("The services' log level."),
  TRIALFARM_LISTEN: text.optional().describe('The address on which a service listens. Default: loopback.'),
  TRIALFARM_HEALTH_PORT: text
    .optional()
    .describe('The controller or a node answers on this port once it is ready.'),
  TRIALFARM_TEMPORAL_BIN: programPath('`temporal`'),
  TRIALFARM_POSTGRES_BIN: programPath('`postgres`'),
  TRIALFARM_MINIO_BIN: programPath('`minio`'),
  TRIALFARM_PROMETHEUS_BIN: programPath('`prometheus`'),
  TRIALFARM_GRAFANA_BIN: programPath('`grafana`'),
  TRIALFARM_BWRAP_BIN: programPath('`bwrap`'),
  TRIALFARM_RG_BIN: programPath('`rg`'),
  TRIALFARM_GIT_LFS_BIN: programPath('`git-lfs`'),
  TRIALFARM_CONTAINER_BIN: text
    .optional()
    .describe(
      'Podman or Docker. `none` switches images off. Default: the first of `podman` and `docker` that answers.',
    ),
  TRIALFARM_MICROMAMBA_URL: text.optional().describe("A mirror of micromamba's release."),
  TRIALFARM_PROMETHEUS_URL: text.optional().describe("A mirror of Prometheus's release, for Arm."),
  TRIALFARM_TERM_LLM_URL: text.optional().describe("A mirror of term-llm's releases."),
  TRIALFARM_PRIVATE_HOSTS: text
    .optional()
    .describe('Hosts at private addresses that sandboxes may reach, with commas between.'),
  TRIALFARM_MODEL_NAMESPACE: text.optional().describe("The Kubernetes namespace of models' pods."),
  TRIALFARM_HOST_ROOT: text.optional().describe('A folder that a node reads in place of `/proc` and `/sys`.'),
});
export type MachineSettings = z.output<typeof machineSettings>;

/** For the command, to reach a farm other than that of the home. */
export const clientSettings = z.object({
  TRIALFARM_URL: text
    .refine((url) => /^https?:\/\//.test(url) && URL.canParse(url), 'expected an http or https address')
    .optional()
    .describe("The farm's API. Default: the farm of `login`, or else the one in the home."),
  TRIALFARM_TOKEN: text.optional().describe('A token of that farm.'),
});

/** For the command and the API. A message about one never shows its value. */
export const hubSettings = z.object({
  HF_ENDPOINT: text
    .refine(
      (url) => /^https?:\/\/[^@?#\s]{1,500}$/.test(url) && URL.canParse(url),
      'expected an http or https address, without a password',
    )
    .optional()
    .describe('A mirror of Hugging Face. Default: `https://huggingface.co`.'),
  HF_TOKEN: text
    .trim()
    .regex(/^[!-~]{1,4000}$/, 'expected a token, which has no spaces')
    .optional()
    .describe('A token of that hub, for gated and private models.'),
});

export const ledgerSettings = z.object({
  TRIALFARM_DATABASE_URL: text.describe('PostgreSQL, as `postgresql://USER:PASSWORD@HOST:PORT/DATABASE`.'),
});

export const artifactSettings = z.object({
  TRIALFARM_S3_URL: text.describe('The address of MinIO, or of another S3 store.'),
  TRIALFARM_S3_ACCESS_KEY: text.describe("The store's access key."),
  TRIALFARM_S3_SECRET_KEY: text.describe("The store's secret key."),
  TRIALFARM_S3_BUCKET: text.default('trialfarm').describe('A bucket for this farm alone.'),
  TRIALFARM_S3_REGION: text.optional().describe("The bucket's region."),
  TRIALFARM_S3_FOLDER: text
    .optional()
    .describe(
      'The data folder of a MinIO with one drive, on this machine. The farm then syncs each new object to disk.',
    ),
  TRIALFARM_SEAL_KEY: text.describe(
    "Any long secret. Sealed tasks and the farm's certificate authority cannot be read without it.",
  ),
});
export type ArtifactSettings = z.output<typeof artifactSettings>;

export const temporalSettings = z.object({
  TRIALFARM_TEMPORAL_ADDRESS: text.describe("Temporal's frontend, as `HOST:PORT`."),
  TRIALFARM_TEMPORAL_NAMESPACE: text.default('default').describe('A namespace for this farm alone.'),
  TRIALFARM_TEMPORAL_TLS: z
    .stringbool('expected true or false')
    .optional()
    .describe(
      'Whether the frontend speaks TLS. Default: `true` with any of the next five settings, else `false`.',
    ),
  TRIALFARM_TEMPORAL_CA_FILE: text
    .optional()
    .describe(
      "A PEM file with the authority of the frontend's certificate. Default: the public authorities.",
    ),
  TRIALFARM_TEMPORAL_CERT_FILE: text.optional().describe('A PEM file with a client certificate.'),
  TRIALFARM_TEMPORAL_KEY_FILE: text.optional().describe("A PEM file with that certificate's key."),
  TRIALFARM_TEMPORAL_SERVER_NAME: text
    .optional()
    .describe("The name in the frontend's certificate. Default: the host of its address."),
  TRIALFARM_TEMPORAL_API_KEY: text
    .trim()
    .regex(/^[!-~]+$/, 'expected a key, which has no spaces')
    .optional()
    .describe('An API key or another bearer token, which each call carries.'),
  TRIALFARM_TEMPORAL_UI_URL: text.optional().describe('The address of the Temporal UI.'),
  TRIALFARM_TEMPORAL_METRICS_URL: text.optional().describe("Where the API reads Temporal's metrics."),
  TRIALFARM_TIMEOUTS: timeouts
    .prefault(JSON.stringify(DEFAULT_TIMEOUTS))
    .describe(
      "The workflows' timers, as JSON with any of the default's keys. `heartbeatMs`: how long an activity may be silent. `pollMs`: how often an idle workflow asks the ledger. `retryPauseMs`: the pause before a retry. `reconcileMs`: how often the controller looks for work that lacks a workflow. `historyEvents`: the length at which a workflow starts a new history.",
    ),
});
export type TemporalSettings = z.output<typeof temporalSettings>;

export const controllerSettings = ledgerSettings
  .extend(artifactSettings.shape)
  .extend(temporalSettings.shape);

export const apiSettings = controllerSettings.extend({
  TRIALFARM_TOKEN: text.describe("The API's first full token."),
  TRIALFARM_READ_ONLY_TOKEN: text.optional().describe("The API's first read-only token."),
  TRIALFARM_LISTEN: machineSettings.shape.TRIALFARM_LISTEN,
  TRIALFARM_ALLOWED_HOSTS: text
    .transform((list) =>
      list
        .toLowerCase()
        .split(/[\s,]+/)
        .filter(Boolean),
    )
    .pipe(z.array(z.union([z.hostname(), z.ipv6()], 'expected host names, without a port')))
    .prefault('')
    .describe(
      "Further names by which the farm is reached, with commas between. The farm's own certificate has them.",
    ),
  TRIALFARM_PLAIN_HTTP: z
    .stringbool()
    .optional()
    .describe('With `true`, the API, the Temporal UI and the board speak no TLS.'),
  TRIALFARM_TLS_CERT_FILE: text
    .optional()
    .describe("Their certificate, with its chain, in PEM. Default: one from the farm's own authority."),
  TRIALFARM_TLS_KEY_FILE: text.optional().describe("That certificate's key."),
  TRIALFARM_API_PORT: port.describe('The port of the API.'),
  TRIALFARM_GATE_PORT: port.describe('The port at which other machines join.'),
  TRIALFARM_SHARED_UI_PORT: port.optional().describe('The port at which users see the Temporal UI.'),
  TRIALFARM_BOARD_PORT: port.optional().describe('The port at which users see Grafana.'),
  TRIALFARM_GRAFANA_SOCKET: text.optional().describe('The Unix socket at which that Grafana listens.'),
  TRIALFARM_PUBLIC_URL: text.optional().describe("The API's address in the board's links."),
  TRIALFARM_PUBLIC_TEMPORAL_UI_URL: text
    .optional()
    .describe("The Temporal UI's address in the board's links."),
});
export type ApiSettings = z.output<typeof apiSettings>;

/** An empty variable counts as not set. It throws an InputError that names each one that is missing or wrong. */
export function readSettings<Schema extends z.ZodObject>(
  schema: Schema,
  env: NodeJS.ProcessEnv = process.env,
): z.output<Schema> {
  const given = Object.fromEntries(Object.keys(schema.shape).map((name) => [name, env[name] || undefined]));
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new InputError(
    parsed.error.issues.map(({ path: [name = '', ...rest], message }) => ({
      file: String(name),
      path: rest.join('.'),
      cause: given[String(name)] === undefined ? 'this environment variable is not set' : message,
    })),
  );
}

export function readMachineSetting<Name extends keyof MachineSettings>(name: Name): MachineSettings[Name] {
  return readSettings(machineSettings)[name];
}
