import { type Client, createClient, type Operation } from '#libs/client/graphql';
import type { Enrolment, Invitation, JoinFile, SealedTraces, WeightsPush } from '#libs/core/protocol';
import type { Weights } from '#libs/core/spec';
import { callApi, callForJson, errorOf, type FarmAddress, type Refusal } from './connection.js';

/** Unlike `fetch`, it waits out a rate limit, and fails like the other calls. */
async function sendOperation<Data>(
  farm: FarmAddress,
  operation: Operation,
  signal?: AbortSignal,
): Promise<Data> {
  const call = { method: 'POST', path: '/graphql', json: operation, signal } as const;
  const { data, errors: [error] = [] } = await callForJson<{ data: Data; errors?: Refusal[] }>(farm, call);
  if (!error) return data;
  throw errorOf(error, error.extensions?.code === 'INTERNAL_SERVER_ERROR' ? 500 : 400);
}

/** The API, as a user's token sees it: the typed GraphQL client, and the calls that carry files or keys. */
export class UserClient {
  readonly graphql: Client;

  /** The signal ends its GraphQL calls. */
  constructor(
    readonly farm: FarmAddress,
    signal?: AbortSignal,
  ) {
    this.graphql = createClient({ ...farm, send: (operation) => sendOperation(farm, operation, signal) });
  }

  checkHealth(signal: AbortSignal): Promise<void> {
    return callApi(this.farm, { method: 'GET', path: '/health', signal }, () => Promise.resolve());
  }

  download(path: string, read: (content: AsyncIterable<Buffer>) => Promise<void>): Promise<void> {
    return callApi(this.farm, { method: 'GET', path }, read);
  }

  /** Uploads a task as a .tar.gz of its folder, and makes `name` stand for it. A sealed task gives its alias. */
  pushTask(name: string, archive: string, revises: boolean = false): Promise<{ name: string; hash: string }> {
    return callForJson(this.farm, {
      method: 'PUT',
      path: `/tasks?name=${encodeURIComponent(name)}&revises=${revises}`,
      file: archive,
    });
  }

  /** Stores files that an arm adds to its agent, as a .tar.gz with one file or folder. */
  async upload(sha256: string, archive: string): Promise<void> {
    await callForJson(this.farm, { method: 'PUT', path: `/uploads/${sha256}`, file: archive });
  }

  /** Uploads a .tar.gz with a folder for each task. */
  sealSet(name: string | undefined, archive: string): Promise<{ name: string; hash: string; tasks: number }> {
    return callForJson(this.farm, {
      method: 'PUT',
      path: `/holdouts${name ? `?name=${encodeURIComponent(name)}` : ''}`,
      file: archive,
    });
  }

  sealedTraces(): Promise<SealedTraces[]> {
    return callForJson(this.farm, { method: 'GET', path: '/holdouts/traces' });
  }

  /** Those of these pieces of weights that the farm lacks. */
  missingPieces(pieces: string[]): Promise<string[]> {
    return callForJson(this.farm, { method: 'POST', path: '/weights/missing', json: pieces });
  }

  async pushPiece(sha256: string, bytes: Buffer): Promise<void> {
    await callForJson(this.farm, { method: 'PUT', path: `/weights/pieces/${sha256}`, bytes });
  }

  /** Makes a model id stand for weights whose pieces have all been pushed. */
  nameWeights(push: WeightsPush): Promise<Weights> {
    return callForJson(this.farm, { method: 'POST', path: '/weights', json: push });
  }

  invite(invitation: Invitation): Promise<JoinFile> {
    return callForJson(this.farm, { method: 'POST', path: '/nodes/invitations', json: invitation });
  }

  /** Gives a node of the farm's own home its token. */
  async enrol(enrolment: Enrolment): Promise<string> {
    return (
      await callForJson<{ token: string }>(this.farm, { method: 'POST', path: '/nodes', json: enrolment })
    ).token;
  }
}
