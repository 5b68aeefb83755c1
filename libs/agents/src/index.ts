import type { AgentSpec } from '#libs/spec';
import type { Agent, AgentOf } from './agent.js';
import { command } from './command.js';
import { noop } from './noop.js';
import { opencode } from './opencode.js';
import { reference } from './reference.js';

export * from './agent.js';

const AGENTS: { [Kind in AgentSpec['kind']]: AgentOf<Kind> } = { opencode, command, reference, noop };

export function agentFor(spec: AgentSpec): Agent {
  return AGENTS[spec.kind];
}
