/** One line of the wire record: a request of the agent, and what came of it. */
export interface Exchange {
  /** From 1, in the order in which requests arrived. Lines are in the order in which they ended. */
  number: number;
  method: string;
  path: string;
  startedAt: string;
  firstByteMs: number | null;
  lastByteMs: number | null;
  durationMs: number;
  /** The request's body as the agent sent it. */
  request: string;
  /** The fields that the gateway replaced on the way to the engine. */
  overrides: Record<string, { asked: unknown; sent: unknown }>;
  /** False for a request that the gateway refused itself. */
  forwarded: boolean;
  /** It went to the auxiliary model, and counts for neither turns nor tokens. */
  auxiliary: boolean;
  status: number | null;
  /** The response's body as the engine sent it. */
  response: string;
  /** Who closed the exchange before its end. */
  closedBy: 'agent' | 'engine' | 'farm' | null;
  finishReason: string | null;
  usage: { promptTokens: number; completionTokens: number } | null;
  error: string | null;
  engineFault: boolean;
}

/** What an attempt did to the repository. */
export interface Changes {
  added: string[];
  modified: string[];
  deleted: string[];
  /** Paths that are not in the workspace snapshot, and why. */
  leftOut: { path: string; reason: string }[];
}
