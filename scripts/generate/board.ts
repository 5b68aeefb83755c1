// The source of helm/files/board.json.

import {
  type Dashboard,
  DashboardBuilder,
  DashboardCursorSync,
  DatasourceVariableBuilder,
  QueryVariableBuilder,
  RowBuilder,
  VariableHide,
  VariableRefresh,
  VariableSort,
} from '@grafana/grafana-foundation-sdk/dashboard';
import { graph, link, SOURCE, stat, table } from './panels.js';

const NODE = 'node=~"$node"';
const WINDOW = '[15m]';
const ENGINE_SHARE =
  'The share of time in which an engine has a request of an attempt, over 15 minutes. A busy slot may be running tools.';

function labelVariable(name: string, metric: string): QueryVariableBuilder {
  return new QueryVariableBuilder(name)
    .datasource(SOURCE)
    .query(`label_values(${metric}, ${name})`)
    .refresh(VariableRefresh.OnTimeRangeChanged)
    .sort(VariableSort.AlphabeticalAsc);
}

function ofNode(metric: string, by: string = 'node'): string {
  return `max by (${by}) (trialfarm_node_${metric}{${NODE}})`;
}

/** The ratio of two counters' rises. */
function per(top: string, bottom: string): string {
  const rise = (metric: string): string => `sum(rate(trialfarm_${metric}_total{${NODE}}${WINDOW}))`;
  return `${rise(top)} / (${rise(bottom)} > 0)`;
}

function inTheHour(metric: string, by: string, filter: string = ''): string {
  return `sum by (${by}) (increase(trialfarm_${metric}_total{${filter}}[1h]))`;
}

/** Prometheus extrapolates a rise, so one trial would count as 1.03. */
function countInTheHour(metric: string, by: string, filter: string = ''): string {
  return `round(${inTheHour(metric, by, filter)})`;
}

function addGlance(board: DashboardBuilder): void {
  const slots = 'trialfarm_node_slots';
  board
    .withRow(new RowBuilder('The farm'))
    .withPanel(stat({ title: 'Nodes online', width: 4, queries: { online: 'max(trialfarm_nodes_online)' } }))
    .withPanel(
      stat({
        title: 'Slots busy',
        width: 4,
        unit: 'percentunit',
        about: 'Of the nodes that are online.',
        queries: { busy: `sum(${slots}{state="busy"}) / sum(${slots}{state!="offline"})` },
      }),
    )
    .withPanel(stat({ title: 'Open trials', width: 4, queries: { open: 'max(trialfarm_trials_open)' } }))
    .withPanel(
      stat({
        title: 'Time left',
        width: 4,
        unit: 'dtdurations',
        about: 'An estimate, for the experiments whose pace is known.',
        queries: { left: 'max(trialfarm_queue_left_seconds)' },
      }),
    )
    .withPanel(
      stat({
        title: 'Invalid in a row',
        width: 4,
        about: 'On the node with the most.',
        queries: { invalid: 'max(trialfarm_node_invalid_in_a_row)' },
      }),
    )
    .withPanel(
      stat({
        title: 'Free disk',
        width: 4,
        unit: 'bytes',
        queries: { free: 'min(trialfarm_disk_free_bytes)' },
      }),
    )
    .withPanel(
      graph(
        {
          title: 'Slots, and why they are idle',
          width: 6,
          queries: { '{{state}}': `sum by (state) (${slots}) > 0` },
        },
        true,
      ),
    )
    .withPanel(
      graph({
        title: 'Engines at work',
        width: 6,
        unit: 'percentunit',
        about: `${ENGINE_SHARE} Each node's busiest engine.`,
        queries: { '{{node}}': `max by (node) (rate(trialfarm_node_engine_seconds_total${WINDOW}))` },
      }).max(1),
    )
    .withPanel(
      graph(
        { title: 'Queue', width: 6, queries: { '{{stage}}': 'max by (stage) (trialfarm_queue_trials)' } },
        true,
      ),
    )
    .withPanel(
      graph(
        {
          title: 'Trials scored in the last hour',
          width: 6,
          queries: { '{{status}}': countInTheHour('trials', 'status') },
        },
        true,
      ),
    );
}

function addNodes(board: DashboardBuilder): void {
  const gpu = 'GPU {{gpu}}';
  board
    .withRow(new RowBuilder('Node $node').repeat('node'))
    .withPanel(
      stat(
        { title: 'Now', width: 6, queries: { '{{state}}': `${ofNode('slots', 'state')} > 0` } },
        true,
      ).links([
        link('Its workflows', '${temporal_ui:raw}/workflows?query=Node%3D%22${node:percentencode}%22'),
      ]),
    )
    .withPanel(
      stat({ title: 'Warm model', width: 6, queries: { '{{model}}': ofNode('warm_model', 'model') } }, true),
    )
    .withPanel(
      stat({
        title: 'Loads in the last hour',
        width: 3,
        queries: { loads: countInTheHour('model_loads', 'node', NODE) },
      }),
    )
    .withPanel(
      stat({
        title: 'Time in them',
        width: 3,
        unit: 's',
        queries: { time: inTheHour('model_load_seconds', 'node', NODE) },
      }),
    )
    .withPanel(
      stat({
        title: 'Undelivered',
        width: 3,
        about: 'Attempts that wait in its spool.',
        queries: { spool: ofNode('spool_attempts') },
      }),
    )
    .withPanel(
      stat({ title: 'Free disk', width: 3, unit: 'bytes', queries: { free: ofNode('disk_free_bytes') } }),
    )
    .withPanel(
      graph({ title: 'Slots', width: 4, queries: { '{{state}}': `${ofNode('slots', 'state')} > 0` } }, true),
    )
    .withPanel(
      graph({
        title: 'Engine at work',
        width: 6,
        unit: 'percentunit',
        about: ENGINE_SHARE,
        queries: {
          '{{engine}}': `max by (engine) (rate(trialfarm_node_engine_seconds_total{${NODE}}${WINDOW}))`,
        },
      }).max(1),
    )
    .withPanel(
      graph({
        title: 'Tokens a second',
        width: 5,
        about: 'While it writes a reply, over 15 minutes.',
        queries: { written: per('node_completion_tokens', 'node_decode_seconds') },
      }),
    )
    .withPanel(
      graph({
        title: 'Time to first token',
        width: 5,
        unit: 's',
        about: 'The mean of streamed replies, over 15 minutes.',
        queries: { mean: per('node_first_token_seconds', 'node_streamed_replies') },
      }),
    )
    .withPanel(
      graph({
        title: 'Memory pressure',
        width: 4,
        about: '0 is normal, 1 a warning, and 2 critical.',
        queries: { pressure: ofNode('memory_pressure') },
      })
        .max(2)
        .decimals(0),
    )
    .withPanel(
      graph({
        title: 'GPU use',
        width: 6,
        unit: 'percentunit',
        queries: { [gpu]: ofNode('gpu_utilisation_ratio', 'gpu') },
      }).max(1),
    )
    .withPanel(
      graph({
        title: 'VRAM',
        width: 6,
        unit: 'bytes',
        queries: {
          [`${gpu} used`]: ofNode('gpu_vram_used_bytes', 'gpu'),
          [`${gpu} total`]: ofNode('gpu_vram_bytes', 'gpu'),
        },
      }),
    )
    .withPanel(
      graph({ title: 'Power', width: 6, unit: 'watt', queries: { [gpu]: ofNode('gpu_power_watts', 'gpu') } }),
    )
    .withPanel(
      graph({
        title: 'Memory',
        width: 6,
        unit: 'bytes',
        queries: { available: ofNode('memory_available_bytes'), 'swap used': ofNode('swap_used_bytes') },
      }),
    );
}

function addExperiments(board: DashboardBuilder): void {
  const trials = (status: string): string =>
    `max by (experiment) (trialfarm_experiment_trials{status="${status.toUpperCase()}"})`;
  const open = `${trials('open')} * on (experiment) group_left (state) max by (experiment, state) (trialfarm_experiment_info)`;
  const counts = ['accepted', 'rejected', 'invalid', 'errored'].map(
    (status) => [status, trials(status)] as const,
  );
  const links = [
    link('Report', '${api:raw}/reports/${__value.text}'),
    link('Temporal UI', '${temporal_ui:raw}/workflows?query=Experiment%3D%22${__value.text}%22'),
  ];
  const queries = {
    open,
    ...Object.fromEntries(counts),
    left: 'max by (experiment) (trialfarm_experiment_left_seconds)',
  };
  board.withRow(new RowBuilder('Experiments')).withPanel(
    table({ title: 'Open and newest', width: 24, queries })
      .overrideByName('experiment', [{ id: 'links', value: links.map((one) => one.build()) }])
      .overrideByName('left', [{ id: 'unit', value: 'dtdurations' }]),
  );
}

function addTrouble(board: DashboardBuilder): void {
  const temporal = (metric: string): string => `sum(rate(trialfarm_temporal_${metric}[5m]))`;
  board
    .withRow(new RowBuilder('Retries and findings, in the last hour'))
    .withPanel(
      graph(
        {
          title: 'Attempts, by ending',
          width: 8,
          queries: { '{{ending}}': `${countInTheHour('attempts', 'ending')} > 0` },
        },
        true,
      ),
    )
    .withPanel(
      graph(
        {
          title: 'Retries, by cause',
          width: 8,
          queries: { '{{cause}}': `${countInTheHour('retries', 'cause')} > 0` },
        },
        true,
      ),
    )
    .withPanel(
      graph(
        { title: 'Findings', width: 8, queries: { '{{code}}': `${countInTheHour('findings', 'code')} > 0` } },
        true,
      ),
    )
    .withRow(new RowBuilder('Temporal'))
    .withPanel(
      graph({
        title: 'Requests',
        width: 12,
        unit: 'reqps',
        queries: { requests: temporal('service_requests') },
      }),
    )
    .withPanel(
      graph({
        title: 'Time of a database call',
        width: 12,
        unit: 's',
        queries: {
          mean: `${temporal('persistence_latency_sum')} / ${temporal('persistence_latency_count')}`,
        },
      }),
    );
}

export function buildBoard(): Dashboard {
  const builder = new DashboardBuilder('Trialfarm')
    .uid('trialfarm')
    .refresh('30s')
    .time({ from: 'now-6h', to: 'now' })
    .tooltip(DashboardCursorSync.Crosshair)
    .links([link('Reports', '${api:raw}/reports'), link('Temporal UI', '${temporal_ui:raw}/workflows')])
    .withVariable(new DatasourceVariableBuilder('source').type('prometheus'))
    .withVariable(
      labelVariable('node', 'trialfarm_node_info')
        .multi(true)
        .includeAll(true)
        .current({ text: 'All', value: '$__all' }),
    )
    .withVariable(labelVariable('api', 'trialfarm_info').hide(VariableHide.HideVariable))
    .withVariable(labelVariable('temporal_ui', 'trialfarm_info').hide(VariableHide.HideVariable));
  for (const add of [addGlance, addNodes, addExperiments, addTrouble]) add(builder);
  const board = builder.build();
  // The SDK leaves the ids out, and a repeated row needs them.
  for (const [index, panel] of (board.panels ?? []).entries()) panel.id = index + 1;
  return board;
}
