import { percent } from '#libs/analysis/stats';
import type { EngineUse } from '#libs/core/protocol';
import { count, duration, orDash } from '#libs/reports/words';
import { Aside, type Content, Table } from './basics.js';

export function EngineUseTable({ uses }: { uses: EngineUse[] }): Content {
  const rows = uses.map(({ node, model, attempts, overlap, engineMs, spanMs, queuedMs, share }) => [
    `${model} on ${node}`,
    <b>{orDash(share, percent)}</b>,
    `${duration(engineMs)} of ${duration(spanMs)}`,
    count(attempts),
    overlap,
    overlap > 1 ? duration(queuedMs) : '–',
  ]);
  return [
    <Table
      kind="numbers"
      head={['Engine', 'At work', 'Time', 'Attempts', 'Overlap', 'They waited']}
      rows={rows}
    />,
    <Aside>
      An engine works while it has a request. For the rest of the time, the agents ran their tools. A node's{' '}
      <code>overlap</code> fills that time with other attempts.
    </Aside>,
  ];
}
