import type { AgentSpec, FrozenSpec, ModelSpec } from '#libs/core/spec';
import { duration, plural } from '#libs/reports/words';
import { Block, type Content, Facts, Folded, Table } from './basics.js';

function modelText({ engine, id, context, maxOutput, sampler, args, offload, build }: ModelSpec): string {
  const settings = Object.entries({ build, context, maxOutput, offload, ...sampler }).flatMap(
    ([name, value]) => (value === undefined ? [] : `${name} ${value}`),
  );
  return [`${id} on ${engine}`, ...settings, args.join(' ')].filter(Boolean).join(', ');
}

function agentText(agent: AgentSpec): Content {
  if (agent.kind === 'command')
    return (
      <Folded title="command">
        <Block>{JSON.stringify(agent.command)}</Block>
      </Folded>
    );
  return 'version' in agent ? `${agent.kind} ${agent.version}` : agent.kind;
}

interface MethodProps {
  experiment: { id: string; spec: FrozenSpec; specHash: string; importedFrom: string | null };
  /** Each kind's share of the trials. */
  hardware?: string;
}

/** How an experiment's results were made. */
export function Method({ experiment: { id, spec, specHash, importedFrom }, hardware }: MethodProps): Content {
  const { limits, models, agents, variants, tasks } = spec;
  const identity: [string, Content][] = [
    ['Experiment', <code>{id}</code>],
    ['Seed', spec.seed],
  ];
  if (importedFrom !== null) return <Facts entries={[...identity, ['Imported from', importedFrom]]} />;
  const parts = [
    ...Object.entries(models).map(([name, model]) => [name, 'model', modelText(model)]),
    ...Object.entries(agents).map(([name, agent]) => [name, 'agent', agentText(agent)]),
    ...Object.entries(variants).flatMap(([name, { promptSuffix }]) =>
      promptSuffix ? [[name, 'variant', promptSuffix]] : [],
    ),
  ];
  const hashes = [{ name: 'The spec', hash: specHash }, ...tasks].map(({ name, hash }) => [
    name,
    <code>{hash}</code>,
  ]);
  return [
    <Facts
      entries={[
        ...identity,
        ['Limits', `${duration(limits.wallMs)}, ${plural(limits.turns, 'turn')}`],
        ['Hardware', hardware],
        ['Placement', spec.placement],
      ]}
    />,
    <Table head={['Name', 'Kind', 'Settings']} rows={parts} />,
    <Folded title="Hashes of the spec and the tasks">
      <Table head={['Of', 'SHA-256']} rows={hashes} />
    </Folded>,
  ];
}
