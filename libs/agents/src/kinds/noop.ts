import type { AgentOf } from '../agent.js';

/** Does nothing. It should always be rejected. */
export const noop: AgentOf<'noop'> = {
  command: () => ({ argv: ['true'], env: {} }),
};
