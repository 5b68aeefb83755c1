import { type AgentCommand, type AgentModel, commandOf, type Installed, PLACES } from '#libs/agents';
import type { Gateway } from '#libs/engines/gateway';
import { ARTIFACT } from '#libs/core/protocol';
import { type Command, INSIDE, type StreamFiles } from '#libs/sandbox';
import type { AgentSpec, ArmModel, Limits, TaskKind } from '#libs/core/spec';
import { findFormat } from '#libs/tasks/formats';
import type { SpoolEntry } from './spool.js';

const PROMPT_FILE = '/opt/prompt.md';
const PATIENCE_MARGIN_SECONDS = 3600;
/** A request may wait as long as the other attempts' limits allow. In milliseconds, this still fits a timer's 31 bits. */
const OVERLAP_PATIENCE_SECONDS = 14 * 24 * 3600;

// Inside the sandbox, since an earlier round may have left links in the way.
const WRITE_FILES = `[ -w "$HOME" ] || export HOME=/tmp/agent-home
while [ "$1" != -- ]; do
  case $1 in /*) file=$1 ;; *) file=$HOME/$1 ;; esac
  mkdir -p "\${file%/*}" && printf %s "$2" >"$file"
  shift 2
done
shift
exec "$@"`;

export function buildAgentModel(model: ArmModel, servedContext: number | null): AgentModel {
  const origin = `http://127.0.0.1:${INSIDE.gatewayPort}`;
  return {
    id: model.id,
    origin,
    baseUrl: `${origin}/v1`,
    context: model.context ?? servedContext,
    maxOutput: model.maxOutput ?? null,
    auxiliaryId: model.auxiliary?.id ?? null,
  };
}

export function buildAgentCommand(
  agent: AgentSpec,
  installed: Installed,
  model: AgentModel,
  { wallMs }: Limits,
  taskKind: TaskKind,
  takesTurns: boolean = false,
): AgentCommand {
  return commandOf(agent, {
    ...installed,
    model,
    solutionScript: findFormat({ kind: taskKind }).kinds[taskKind]?.(PLACES.solution) ?? '',
    patienceSeconds: Math.max(
      Math.ceil(wallMs / 1000) + PATIENCE_MARGIN_SECONDS,
      takesTurns ? OVERLAP_PATIENCE_SECONDS : 0,
    ),
  });
}

/** What an agent's sandbox must see. */
export function agentMounts({ readOnly }: Installed, entry: SpoolEntry): Record<string, string> {
  return { ...readOnly, [PROMPT_FILE]: entry.promptFile };
}

export function agentStreams(entry: SpoolEntry): StreamFiles {
  return {
    stdinFile: entry.promptFile,
    stdoutFile: entry.artifact(ARTIFACT.stdout),
    stderrFile: entry.artifact(ARTIFACT.stderr),
    append: true,
  };
}

/** How an agent starts in its sandbox, in an attempt and in a probe alike. */
export function agentStart(
  { argv, env, path, files = {} }: AgentCommand,
  entry: SpoolEntry,
  gateway: Gateway,
): Omit<Command, 'wallMs' | 'memoryBytes'> {
  const written = Object.entries(files).flat();
  return {
    argv: written.length > 0 ? ['sh', '-c', WRITE_FILES, 'agent', ...written, '--', ...argv] : argv,
    env: { ...env, TRIALFARM_PROMPT_FILE: PROMPT_FILE },
    path,
    ...agentStreams(entry),
    onConnection: (socket) => gateway.accept(socket),
    onStop: () => gateway.cutOff(),
  };
}
