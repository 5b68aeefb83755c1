import type { HorizonEstimate } from '#libs/analysis/stats';
import { ArmLink, Aside, type Content, Table } from '#libs/reports/components';
import { count } from '#libs/reports/words';
import type { ReportData, ShownArm } from '../report-data.js';

function horizonText({ minutes, low, high, extrapolated }: HorizonEstimate): Content {
  return (
    <>
      {count(minutes)} min{' '}
      <small>
        {count(low ?? 0)} to {high === null ? 'no bound' : count(high)}
        {extrapolated && '; outside the tasks’ range'}
      </small>
    </>
  );
}

export function horizonSection({ spec }: ReportData, arms: ShownArm[]): Content {
  if (!spec.tasks.some(({ humanMinutes }) => humanMinutes)) return null;
  const rows = arms.map((arm) => {
    const { horizon } = arm.cell;
    return [
      <ArmLink arm={arm} />,
      ...(horizon
        ? [horizonText(horizon.p50), horizonText(horizon.p80), horizon.tasks]
        : ['no fit', 'no fit', '']),
    ];
  });
  return [
    <Table head={['Arm', 'Succeeds half the time at', 'Four times in five at', 'Tasks']} rows={rows} />,
    <Aside>
      The length of a task, in a person's time, with a 95% interval over tasks. A fit needs four timed tasks,
      and success that falls with length.
    </Aside>,
  ];
}
