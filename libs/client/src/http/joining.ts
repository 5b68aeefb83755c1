import { hostAndPort, type JoinFile } from '#libs/core/protocol';
import { ApiError, type FarmAddress } from './connection.js';
import { NodeClient } from './node-client.js';

export interface FoundFarm {
  farm: FarmAddress;
  /** `HOST:PORT`, which also leads to Temporal. */
  address: string;
  namespace: string;
  historySecret: string;
  /** How far this machine's clock is ahead of the farm's. */
  clockOffsetMs: number;
}

/** Greets the farm at each address of a join file, and takes the first that answers. */
export async function findFarm({ hosts, port, token, tls }: JoinFile): Promise<FoundFarm> {
  const greetings = hosts.map(async (host) => {
    const address = hostAndPort(host, port);
    const farm = { url: `https://${address}`, token, tls };
    const { clockMs, temporalNamespace: namespace, historySecret } = await new NodeClient(farm).greet();
    return { farm, address, namespace, historySecret, clockOffsetMs: Date.now() - clockMs };
  });
  return Promise.any(greetings).catch(({ errors }: { errors: ApiError[] }) => {
    throw (
      errors.find(({ status }) => status !== null) ??
      new ApiError(errors.map(({ message }) => message).join('; '), null)
    );
  });
}
