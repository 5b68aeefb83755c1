import { join } from 'node:path';
import type { AgentCommand, AgentModel } from '#libs/agents';
import type { Gateway } from '#libs/gateway';
import { ARTIFACT } from '#libs/protocol';
import { INSIDE, type SandboxJob } from '#libs/sandbox';
import type { ArmModel } from '#libs/spec';
import type { SpoolEntry } from './spool.js';

const PROMPT_FILE = '/opt/prompt.md';

export function agentModelOf(model: ArmModel, servedContext: number | null): AgentModel {
  return {
    id: model.id,
    baseUrl: `http://127.0.0.1:${INSIDE.gatewayPort}/v1`,
    context: model.context ?? servedContext,
    maxOutput: model.maxOutput ?? null,
    auxiliaryId: model.auxiliary?.id ?? null,
  };
}

/** How an agent starts in its sandbox, in an attempt and in a probe alike. */
export function agentJob(
  { argv, env, files }: AgentCommand,
  { entry, gateway, readOnly }: { entry: SpoolEntry; gateway: Gateway; readOnly: Record<string, string> },
): Omit<SandboxJob, 'wallMs' | 'memoryBytes'> {
  return {
    argv,
    env: { ...env, TRIALFARM_PROMPT_FILE: PROMPT_FILE },
    files,
    workspace: entry.workspace,
    scratch: join(entry.box, 'scratch'),
    readOnly: { ...readOnly, [PROMPT_FILE]: entry.promptFile },
    stdinFile: entry.promptFile,
    stdoutFile: entry.artifact(ARTIFACT.stdout),
    stderrFile: entry.artifact(ARTIFACT.stderr),
    onConnection: (socket) => gateway.accept(socket),
    onStop: () => gateway.cutOff(),
  };
}
