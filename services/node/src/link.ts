import { ApiError, findFarm, NodeClient, UserClient } from '#libs/client/http';
import { buildGateTarget } from '#activities/shared/workers';
import { type JoinFile, REFUSALS } from '#libs/core/protocol';
import { InputError, type NodeSpec } from '#libs/core/spec';
import type { TemporalTarget } from '#libs/host/system';

/** The farm in the node's own home. Its token is used for nothing but to enrol the node. */
export interface HomeFarm {
  url: string;
  token: string;
  temporal: TemporalTarget;
}

export interface Link {
  api: NodeClient;
  historySecret: string;
  temporal: TemporalTarget;
}

/** The farm has said no, and would say so again. */
export function isRefusal(error: unknown): boolean {
  return (
    error instanceof InputError ||
    (error instanceof ApiError && Object.values<unknown>(REFUSALS).includes(error.status))
  );
}

export async function linkToFarm({ name, roles }: NodeSpec, way: HomeFarm | JoinFile): Promise<Link> {
  if ('tls' in way) {
    const { farm, address, namespace, historySecret } = await findFarm(way);
    return {
      api: new NodeClient(farm),
      historySecret,
      temporal: buildGateTarget(address, namespace, way.tls),
    };
  }
  const api = new NodeClient({ url: way.url, token: await new UserClient(way).enrol({ name, roles }) });
  const { historySecret } = await api.greet();
  return { api, historySecret, temporal: way.temporal };
}
