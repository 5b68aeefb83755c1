import type { NodeRecord } from '#libs/store/ledger';
import type { FarmSnapshot } from '#libs/scheduling/placement';
import { type GpuTelemetry, PRESSURES } from '#libs/core/protocol';
import { IDLE_REASONS, whyIdle } from '../nodes/idleness.js';
import type { Sample, MetricSet } from './metric-set.js';

const SLOT_STATES = ['busy', ...IDLE_REASONS];

function listSlots(node: NodeRecord, snapshot: FarmSnapshot): Sample[] {
  const { name, slots, running, roles } = node;
  if (!roles.includes('run')) return [];
  const counts: Record<string, number> = { busy: Math.min(running, slots) };
  if (running < slots) counts[whyIdle(node, snapshot)] = slots - running;
  return SLOT_STATES.map((state) => [{ node: name, state }, counts[state] ?? 0]);
}

function seconds(ms: number | undefined): number | null {
  return ms === undefined ? null : ms / 1000;
}

/** A node that is offline has no telemetry here, since its last would pass for the present. */
export function addNodeMetrics(metrics: MetricSet, nodes: NodeRecord[], snapshot: FarmSnapshot): void {
  const online = nodes.filter((node) => node.online);
  const each = (
    name: string,
    help: string,
    valueOf: (node: NodeRecord) => Sample[1],
    of: NodeRecord[] = online,
  ): void =>
    metrics.add(
      `node_${name}`,
      help,
      of.map((node) => [{ node: node.name }, valueOf(node)]),
    );
  const eachGpu = (name: string, help: string, key: Exclude<keyof GpuTelemetry, 'name'>): void =>
    metrics.add(
      `node_gpu_${name}`,
      help,
      online.flatMap(({ name: node, telemetry }) =>
        (telemetry?.gpus ?? []).map((gpu, index): Sample => [{ node, gpu: String(index) }, gpu[key]]),
      ),
    );

  metrics.add('nodes_online', 'Nodes that have reported lately.', [[{}, online.length]]);
  metrics.add(
    'node_info',
    'Always 1.',
    nodes.map(({ name, hardware }) => [{ node: name, hardware }, 1]),
  );
  // One that was invited and has never come is not gone.
  each('online', '1 if it has reported lately.', (node) => (node.instance ? node.online : null), nodes);
  each('drained', '1 if it is drained.', (node) => node.drained, nodes);
  metrics.add(
    'node_slots',
    'Slots, by what they do or why they are idle.',
    nodes.flatMap((node) => listSlots(node, snapshot)),
  );
  metrics.add(
    'node_warm_model',
    '1 for each model that it has warm.',
    online.flatMap(({ name, warm }) =>
      [...new Set(warm?.ids)].map((model): Sample => [{ node: name, model }, 1]),
    ),
  );
  each('spool_attempts', 'Attempts whose evidence it has yet to deliver.', (node) => node.undelivered, nodes);

  metrics.add(
    'node_engine_seconds_total',
    'The time in which each of its engines had a request of an attempt. Its rate is the share of time that the engine works.',
    online.flatMap(({ name, engines, engineMs }) =>
      engines.map((engine): Sample => [
        { node: name, engine },
        seconds(new Map(Object.entries(engineMs)).get(engine) ?? 0),
      ]),
    ),
  );
  each('overlap', 'How many attempts may take turns at its engine.', (node) => node.overlap);
  each('prompt_tokens_total', 'Since it started.', ({ meters }) => meters?.promptTokens);
  each('completion_tokens_total', 'Since it started.', ({ meters }) => meters?.completionTokens);
  each('decode_seconds_total', 'The time in which those were written.', ({ meters }) =>
    seconds(meters?.decodeMs),
  );
  each('streamed_replies_total', 'Since it started.', ({ meters }) => meters?.streamedReplies);
  each('first_token_seconds_total', 'The time to their first tokens.', ({ meters }) =>
    seconds(meters?.firstTokenMs),
  );

  each('memory_bytes', 'System memory.', ({ telemetry }) => telemetry?.memoryTotalBytes);
  each('memory_available_bytes', 'Free for new work.', ({ telemetry }) => telemetry?.memoryAvailableBytes);
  each('swap_used_bytes', 'Swap in use.', ({ telemetry }) => telemetry?.swapUsedBytes);
  each(
    'memory_pressure',
    '0 normal, 1 warning, 2 critical.',
    ({ telemetry }) => telemetry?.pressure && PRESSURES.indexOf(telemetry.pressure),
  );
  each('disk_free_bytes', 'On the disk of its home.', ({ telemetry }) => telemetry?.freeDiskBytes);
  eachGpu('utilisation_ratio', 'From 0 to 1.', 'utilisation');
  eachGpu('vram_used_bytes', 'VRAM in use.', 'vramUsedBytes');
  eachGpu('vram_bytes', 'All of its VRAM.', 'vramTotalBytes');
  eachGpu('power_watts', 'What it draws.', 'powerWatts');
  eachGpu('temperature_celsius', 'Of the chip.', 'temperatureCelsius');
}
