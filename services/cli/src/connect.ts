import {
  type Experiment,
  type ExperimentGenqlSelection,
  type FieldsSelection,
  type Trial,
  type TrialGenqlSelection,
} from '#libs/client/graphql';
import { ApiError, UserClient } from '#libs/client/http';
import type { Login } from '#libs/core/protocol';
import { InputError } from '#libs/core/spec';
import { clientSettings, readSettings } from '#libs/host/settings';
import { findRemoteFarm } from '#libs/host/system';
import { addressesOf, requireSettings } from './stack/home.js';
import { findRunningProcess } from './stack/records.js';

export function clientFor({ url, token, ca }: Login): UserClient {
  return new UserClient({ url, token, ...(ca && { tls: { ca } }) });
}

/** The farm that TRIALFARM_URL names, or else that of the login, or else the one in the home. */
export async function connect(): Promise<UserClient> {
  const remote = findRemoteFarm();
  if (remote) return clientFor(remote);
  const { TRIALFARM_TOKEN: token } = readSettings(clientSettings);
  const settings = await requireSettings();
  if (!(await findRunningProcess('supervisor')) && !(await findRunningProcess('api'))) {
    throw new Error('The farm is not running. Start it with `trialfarm up`.');
  }
  return new UserClient({ url: addressesOf(settings).api, token: token || settings.token });
}

/** Throws if there is no such experiment. */
export async function queryExperiment<Fields extends ExperimentGenqlSelection>(
  client: UserClient,
  id: string,
  selection: Fields,
): Promise<FieldsSelection<Experiment, Fields>> {
  const asked: ExperimentGenqlSelection = selection;
  const { experiment } = await client.graphql.query({ experiment: { ...asked, __args: { id } } });
  if (!experiment) throw InputError.of(id, 'there is no such experiment');
  return experiment as FieldsSelection<Experiment, Fields>;
}

/** Throws if there is no such trial. */
export async function queryTrial<Fields extends TrialGenqlSelection>(
  client: UserClient,
  id: string,
  revision: number | undefined,
  selection: Fields,
): Promise<FieldsSelection<Trial, Fields>> {
  const asked: TrialGenqlSelection = selection;
  const { trial } = await client.graphql.query({ trial: { ...asked, __args: { id, revision } } });
  if (!trial) throw InputError.of(id, 'there is no such trial');
  return trial as FieldsSelection<Trial, Fields>;
}

/** Lets a command that waits outlast a restart of the API. */
export function nullIfPassing(error: unknown): null {
  if (error instanceof ApiError && error.passing) return null;
  throw error;
}
