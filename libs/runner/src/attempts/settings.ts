import { writeFile } from 'node:fs/promises';
import type { AgentCommand } from '#libs/agents';
import { jsonText } from '#libs/core/collections';
import { ARTIFACT, type Fingerprint, type ServedSettings } from '#libs/core/protocol';
import { hashOf, isPackaged, applyVariantToPrompt, withoutLabels } from '#libs/core/spec';
import { isLoopback } from '#libs/engines/drivers';
import type { ReadyEngine } from './engine-manager.js';
import type { AgentRun } from './agent-run.js';
import { listShortcomings } from './shortcomings.js';

function digest(value: unknown): string {
  return hashOf([value]).slice(0, 12);
}

/** Without the port, which changes at each start, the folders, which differ from node to node, the declared sampler and `overlap`. */
function flagsOf({ running }: ReadyEngine): string {
  const { argvAlone: argv = running.argv, flags, baseUrl, samplerArgs = [] } = running;
  const own = argv && argv.slice(0, argv.length - samplerArgs.length);
  const text = JSON.stringify([own, flags]).replace(/\/[^"]*\//g, '');
  return digest(argv ? text.replaceAll(new URL(baseUrl).port, '') : text);
}

/** Null also on a machine without a GPU, whose hardware says it all. */
function shareOf(engine: ReadyEngine | undefined): string | null {
  const { gpuShare = null, spilled } = engine?.offload ?? {};
  return gpuShare === null || (gpuShare === 0 && !spilled) ? null : `${Math.round(100 * gpuShare)}%`;
}

function computeFingerprint({
  order: { agent: labelled, model, limits },
  engine,
  auxiliary,
  slots,
  environment,
}: AgentRun): Fingerprint {
  const agent = withoutLabels(labelled);
  const { build, ownBuild = build, packageVersion, context, flags } = engine.running;
  // Ollama's own checksum comes before the tag's digest, since that is what stored attempts have.
  const reported = typeof flags.weightsSha256 === 'string' ? flags.weightsSha256 : null;
  return {
    'agent version': isPackaged(agent) && !agent.build ? agent.version : digest(agent),
    'agent settings': digest({ ...agent, version: null }),
    toolchain: environment.packages.length > 0 ? digest(environment.packages) : null,
    image: environment.imageId?.slice(0, 12) ?? null,
    'engine build': ownBuild,
    'engine package': packageVersion ?? null,
    'engine flags': flagsOf(engine),
    'engine context': context === null ? null : String(context),
    'GPU share': shareOf(engine),
    'GPU share of the auxiliary': shareOf(auxiliary),
    'GPU backend': engine.offload?.backend ?? null,
    weights: (model.weights?.hash ?? reported ?? engine.serving.weights[0])?.slice(0, 12) ?? null,
    // An experiment with no disk limit keeps the digest that it had before there was one.
    limits: digest({ ...limits, diskBytes: limits.diskBytes ?? undefined }),
    slots: String(slots),
  };
}

export async function saveSettings(run: AgentRun, command: AgentCommand): Promise<void> {
  const { trialId, task, variant, model, agent, limits } = run.order;
  const { stages, packages, imageId, workdir } = run.environment;
  const prompt = applyVariantToPrompt(variant, stages[0]?.prompt ?? '');
  const [engine, auxiliaryEngine] = [run.engine, run.auxiliary ?? []]
    .flat()
    .map(({ spec, running, route, offload }) => {
      const { context, build, argv, flags, nodeVariables } = running;
      return {
        kind: spec.kind,
        context,
        build,
        argv,
        flags,
        nodeVariables,
        offload,
        cacheCleared: route.cacheCleared,
      };
    });
  const served: ServedSettings = {
    context: run.engine.running.context,
    charsPerToken: run.engine.charsPerToken,
    // A pod runs on the hardware that its node stands for.
    remote: run.engine.spec.kind !== 'kubernetes' && !isLoopback(run.engine.running.baseUrl),
    fingerprint: { ...computeFingerprint(run), ...listShortcomings(run) },
  };
  const asked = {
    trialId,
    taskHash: task.hash,
    prompt,
    model,
    agent,
    variant,
    command,
    limits,
    toolchain: packages,
    imageId,
    workdir,
  };
  const settings = { ...asked, engine, auxiliaryEngine, slots: run.slots, node: process.version, served };
  await writeFile(run.entry.artifact(ARTIFACT.settings), jsonText(settings));
}
