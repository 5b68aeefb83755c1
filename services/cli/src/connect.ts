import { ApiError, UserClient } from '#libs/client';
import { InputError } from '#libs/spec';
import { addressesOf, requireSettings } from './stack/home.js';
import { livingRecord } from './stack/records.js';

/** The farm that TRIALFARM_URL names, or else the one in the home. */
export async function connect(): Promise<UserClient> {
  const { TRIALFARM_URL: url, TRIALFARM_TOKEN: token } = process.env;
  if (url) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url))
      throw InputError.of('TRIALFARM_URL', 'expected an http or https address');
    if (!token) throw InputError.of('TRIALFARM_TOKEN', 'must be set along with TRIALFARM_URL');
    return new UserClient({ url, token });
  }
  const settings = await requireSettings();
  if (!(await livingRecord('supervisor')) && !(await livingRecord('api'))) {
    throw new Error('The farm is not running. Start it with `trialfarm up`.');
  }
  return new UserClient({ url: addressesOf(settings).api, token: token || settings.token });
}

interface Standing {
  finished: boolean;
  revision: number;
  importedFrom: string | null;
}

export async function requireExperiment(client: UserClient, id: string): Promise<Standing> {
  const query = 'query ($id: ID!) { experiment(id: $id) { finished revision importedFrom } }';
  const { experiment } = await client.graphql<{ experiment: Standing | null }>(query, { id });
  if (!experiment) throw InputError.of(id, 'there is no such experiment');
  return experiment;
}

/** Lets a command that waits outlast a restart of the API. */
export function nullIfPassing(error: unknown): null {
  if (error instanceof ApiError && error.passing) return null;
  throw error;
}
