/** How much one node's engine worked for one model of an experiment. */
export interface EngineUse {
  node: string;
  model: string;
  attempts: number;
  /** The most attempts that took turns. */
  overlap: number;
  /** The time in which the engine had a request of theirs. */
  engineMs: number;
  /** The time in which a slot held at least one of them. Models that took turns divide it as they used the engine. */
  spanMs: number;
  /** Their waits for a turn, summed. */
  queuedMs: number;
  /** `engineMs` over `spanMs`. Null if they took no time. */
  share: number | null;
}
