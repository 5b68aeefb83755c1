// The calls to Temporal that a node may make. Each request is built anew from the fields that a node may set.

import type { Connection } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { type Enrolment, gradeQueue, nodeQueue } from '#libs/core/protocol';
import type { TaskTokens } from './task-tokens.js';

type Service = temporal.api.workflowservice.v1.WorkflowService;
type RequestOf<Name extends keyof Service> = Service[Name] extends (request: infer Request) => unknown
  ? Request
  : never;

const NORMAL_QUEUE = 1;

export const NODE_CALLS = [
  'getSystemInfo',
  'describeNamespace',
  'pollActivityTaskQueue',
  'recordActivityTaskHeartbeat',
  'respondActivityTaskCompleted',
  'respondActivityTaskFailed',
  'respondActivityTaskCanceled',
  'shutdownWorker',
] as const;
export type NodeCall = (typeof NODE_CALLS)[number];
export type NodeCalls = { [Name in NodeCall]: (request: RequestOf<Name>) => Promise<object> };

export class ForeignWorkError extends Error {
  override readonly name = 'ForeignWorkError';
}

export function createNodeCalls(
  { name: node, roles }: Enrolment,
  tokens: TaskTokens,
  { workflowService: service }: Connection,
  namespace: string,
): NodeCalls {
  const queues = [nodeQueue(node), ...(roles.includes('grade') ? [false, true].map(gradeQueue) : [])];
  const caller = { namespace, identity: node };
  const requireQueue = (name: string | null | undefined): string => {
    if (!name || !queues.includes(name))
      throw new ForeignWorkError(`That task queue is not one of node ${node}`);
    return name;
  };
  const requireTask = ({ taskToken: marked }: { taskToken?: Uint8Array | null }): object => {
    const taskToken = marked && tokens.unmark(marked);
    if (!taskToken) throw new ForeignWorkError(`That task was not given to node ${node}`);
    return { ...caller, taskToken };
  };
  // With another node's key, a worker that leaves would end that node's polls.
  const ownKey = (key: string | null | undefined): string => (key ? `${node}/${key}` : '');

  return {
    getSystemInfo: () => service.getSystemInfo({}),
    describeNamespace: () => service.describeNamespace({ namespace }),
    async pollActivityTaskQueue({ taskQueue, workerInstanceKey }): Promise<object> {
      const task = await service.pollActivityTaskQueue({
        ...caller,
        taskQueue: { name: requireQueue(taskQueue?.name), kind: NORMAL_QUEUE },
        workerInstanceKey: ownKey(workerInstanceKey),
      });
      // A poll that found no task has no token.
      return task.taskToken.length > 0 ? { ...task, taskToken: tokens.mark(task.taskToken) } : task;
    },
    recordActivityTaskHeartbeat: (request) => service.recordActivityTaskHeartbeat(requireTask(request)),
    respondActivityTaskCompleted: (request) =>
      service.respondActivityTaskCompleted({ ...requireTask(request), result: request.result }),
    respondActivityTaskFailed: (request) =>
      service.respondActivityTaskFailed({ ...requireTask(request), failure: request.failure }),
    respondActivityTaskCanceled: (request) => service.respondActivityTaskCanceled(requireTask(request)),
    shutdownWorker: ({ taskQueue, taskQueueTypes, workerInstanceKey }) =>
      service.shutdownWorker({
        ...caller,
        taskQueue: requireQueue(taskQueue),
        taskQueueTypes,
        workerInstanceKey: ownKey(workerInstanceKey),
      }),
  };
}
