import { percent } from '#libs/analysis/stats';
import {
  count,
  describeCellEnergy,
  duration,
  ENERGY_NOTE,
  fraction,
  intervalNote,
  orDash,
  unscored,
} from '#libs/reports/words';
import { Aside, type Content, Table } from './basics.js';
import { Chart, NumberedDot } from './chart.js';
import { ArmLink, type LinkedArm } from './forest.js';
import type { Rated } from './heat.js';
import { chooseTimeUnit } from './time-unit.js';

type Measures =
  'medianWallMs' | 'acceptedPerHour' | 'promptTokensPerAccepted' | 'falseCompletions' | 'joulesPerAccepted';
type CostedArm = LinkedArm<Rated & Record<Measures, number | null> & { energyScopes: string[] }>;

export interface CostAxis {
  title: string;
  xTitle: string;
  /** One for each arm. */
  values: (number | null)[];
}

function AcceptanceChart({
  arms,
  axis: { title, xTitle, values },
}: {
  arms: CostedArm[];
  axis: CostAxis;
}): Content {
  const points = arms.flatMap(({ name, cell: { rate, interval } }, index) => {
    const value = values[index] ?? null;
    return value === null || rate === null || !interval
      ? []
      : { name, number: index + 1, value, rate, ...interval };
  });
  return (
    points.length > 0 && (
      <Chart
        title={title}
        xTitle={xTitle}
        across={{ values: points.map(({ value }) => value) }}
        up={{ values: [1], format: percent }}
        draw={({ x, y }) => [
          points.map(({ value, low, high }) => <path class="thin" d={`M${x(value)} ${y(low)}V${y(high)}`} />),
          points.map(({ value, rate, number, name }) => (
            <NumberedDot
              at={[x(value), y(rate)]}
              number={number}
              tip={`${name}: ${percent(rate)} at ${count(value)}`}
            />
          )),
        ]}
      />
    )
  );
}

/** Each arm's rate against its time, and against any further costs. */
export function Costs({ arms, axes }: { arms: CostedArm[]; axes: CostAxis[] }): Content {
  const [unit, convert] = chooseTimeUnit(Math.max(...arms.map(({ cell }) => cell.medianWallMs ?? 0)));
  const time: CostAxis = {
    title: 'Accepted, against time',
    xTitle: `median ${unit} for a trial`,
    values: arms.map(({ cell: { medianWallMs } }) => medianWallMs && convert(medianWallMs)),
  };
  const hasEnergy = arms.some(({ cell }) => cell.energyScopes.length > 0);
  const rows = arms.map((arm, index) => {
    const { counts, stopped, medianWallMs, acceptedPerHour, promptTokensPerAccepted, falseCompletions } =
      arm.cell;
    return [
      <>
        <b>{index + 1}</b> <ArmLink arm={arm} />
      </>,
      <>
        {fraction(counts)} <small>{unscored(counts, stopped)}</small>
      </>,
      orDash(medianWallMs, duration),
      ...[acceptedPerHour, promptTokensPerAccepted, falseCompletions].map((value) => orDash(value, count)),
      ...(hasEnergy ? [describeCellEnergy(arm.cell) ?? '–'] : []),
    ];
  });
  const head = [
    'Arm',
    'Accepted',
    'Median time',
    'Accepted per hour',
    'Prompt tokens per accepted',
    'False completions',
  ];
  return [
    <div class="charts">
      {[time, ...axes].map((axis) => (
        <AcceptanceChart arms={arms} axis={axis} />
      ))}
    </div>,
    <Table kind="numbers" head={hasEnergy ? [...head, 'Energy per accepted'] : head} rows={rows} />,
    <Aside>
      Time and tokens include the failures. A dash means not measured. Each line is a 95% interval.{' '}
      {intervalNote(arms.map(({ cell }) => cell))} {hasEnergy && ENERGY_NOTE}
    </Aside>,
  ];
}
