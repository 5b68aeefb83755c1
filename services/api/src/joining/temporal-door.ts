import type { Duplex } from 'node:stream';
import { type handleUnaryCall, Server, ServerCredentials, status, type StatusObject } from '@grpc/grpc-js';
import { type Connection, isGrpcServiceError } from '@temporalio/client';
import proto from '@temporalio/proto';
import { openConnection } from '#workflows/client';
import type { Enrolment } from '#libs/core/protocol';
import { messageOf, type TemporalTarget } from '#libs/host/system';
import { createNodeCalls, ForeignWorkError, NODE_CALLS, type NodeCall } from './node-calls.js';
import { TaskTokens } from './task-tokens.js';

const SERVICE = 'temporal.api.workflowservice.v1.WorkflowService';
/** A poll lasts about a minute. */
const LONGEST_CALL_MS = 90_000;
const SERVER_OPTIONS = {
  'grpc.enable_channelz': 0,
  // Temporal's own limit. It also holds for what a compressed message unpacks to.
  'grpc.max_receive_message_length': 4 * 1024 ** 2,
  'grpc.max_concurrent_streams': 100,
};

interface MessageType {
  encode(message: object): { finish(): Uint8Array };
  decode(bytes: Buffer): object;
}

function toStatus(error: unknown): Partial<StatusObject> {
  if (error instanceof ForeignWorkError) return { code: status.PERMISSION_DENIED, details: error.message };
  if (!isGrpcServiceError(error)) return { code: status.INTERNAL, details: messageOf(error) };
  // That is the farm's fault to mend. A worker would take it as its own, and stop for good.
  const isLockedOut = error.code === status.UNAUTHENTICATED || error.code === status.PERMISSION_DENIED;
  return isLockedOut
    ? { code: status.UNAVAILABLE, details: `Temporal refuses the farm: ${error.details}` }
    : { code: error.code, details: error.details };
}

/** Answers nodes in Temporal's place, and passes on the calls that concern their own work. Other methods do not exist here. */
export class TemporalDoor {
  private readonly connection: Connection;

  constructor(
    private readonly target: TemporalTarget,
    private readonly secret: string,
  ) {
    // Without the client's retries, since the node makes its own.
    this.connection = openConnection(target, { interceptors: [] });
  }

  /** Serves one connection of a node, until it closes. */
  serve(socket: Duplex, node: Enrolment): void {
    const tokens = new TaskTokens(this.secret, node.name);
    const calls = createNodeCalls(node, tokens, this.connection, this.target.namespace);
    const server = new Server(SERVER_OPTIONS);
    for (const name of NODE_CALLS) this.register(server, name, calls[name]);
    server.createConnectionInjector(ServerCredentials.createInsecure()).injectConnection(socket);
    socket.on('close', () => server.forceShutdown());
  }

  private register(server: Server, name: NodeCall, pass: (request: object) => Promise<object>): void {
    const method = `${name.charAt(0).toUpperCase()}${name.slice(1)}` as Capitalize<NodeCall>;
    const types = proto.temporal.api.workflowservice.v1;
    const request: MessageType = types[`${method}Request`];
    const response: MessageType = types[`${method}Response`];
    const handle: handleUnaryCall<object, object> = (call, reply) => {
      const left = new AbortController();
      call.once('cancelled', () => left.abort());
      const deadline = Math.min(Number(call.getDeadline()), Date.now() + LONGEST_CALL_MS);
      const { connection } = this;
      connection
        .withDeadline(deadline, () => connection.withAbortSignal(left.signal, () => pass(call.request)))
        .then(
          (answer) => reply(null, answer),
          (error: unknown) => reply(toStatus(error)),
        );
    };
    const encode = (answer: object): Buffer => Buffer.from(response.encode(answer).finish());
    server.register(`/${SERVICE}/${method}`, handle, encode, (bytes) => request.decode(bytes), 'unary');
  }
}
