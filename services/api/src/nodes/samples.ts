import { text } from 'node:stream/consumers';
import { expectDamage } from '#libs/store/artifacts';
import { getExperiment, isEngineChecked, listPreflight } from '#libs/store/ledger';
import { ARTIFACT, type Exchange, type ModelRef, type SampleRequest } from '#libs/core/protocol';
import { listArms, named } from '#libs/core/spec';
import { mainThread, parseJson, parseObject, transcribe } from '#libs/analysis/wire';
import type { Backends } from '../backends.js';

/** What a model's agents sent to the stub in preflight, if this node's engine has yet to be tried with it. */
export async function readSamples(
  { ledger, store }: Backends,
  ref: ModelRef,
  node: string,
): Promise<SampleRequest[]> {
  if (await isEngineChecked(ledger, ref, node)) return [];
  const experiment = await getExperiment(ledger, ref.experimentId);
  const { spec } = experiment;
  const probes = (await listPreflight(ledger, { ...experiment, readOnly: false })).filter(
    ({ kind, stopped }) => kind === 'AGENT' && !stopped,
  );
  const arms = listArms(spec).filter(({ model }) => model === ref.model);
  const samples: SampleRequest[] = [];
  for (const agent of new Set(arms.map((arm) => arm.agent))) {
    const artifacts = probes.find(({ subject }) => subject === `${ref.model}/${agent}`)?.artifacts ?? [];
    const stored = await text(store.open(artifacts, ARTIFACT.wire)).catch(expectDamage);
    // The trials' own audits still see how the engine takes this agent.
    const lines = typeof stored === 'string' ? stored.split('\n') : [];
    const record = lines.flatMap((line) => (parseJson(line) as Exchange | undefined) ?? []);
    const thread = mainThread((await transcribe(record)).turns);
    const first = record.find(({ number }) => number === thread[0]?.number);
    const isCommand = named(spec.agents, agent).kind === 'command';
    // A command that tries several dialects may need only one of them.
    if (!first || (isCommand && thread.some(({ path }) => path !== first.path))) continue;
    const variants = arms.filter((arm) => arm.agent === agent).map(({ variant }) => variant);
    samples.push({
      agent,
      isTypical: !isCommand,
      path: first.path,
      headers: first.headers ?? {},
      body: parseObject(first.request) ?? {},
      variants: Object.fromEntries(variants.map((name) => [name, named(spec.variants, name)])),
    });
  }
  return samples;
}
