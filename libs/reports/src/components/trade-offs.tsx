import type { CostMeasure, TradeOff } from '#libs/analysis/leaderboard';
import { percent } from '#libs/analysis/stats';
import { type BoardArm, describeCost, describeScore, nameBoardArm, toWattHours } from '#libs/reports/words';
import { Aside, type Content, Folded, Table } from './basics.js';
import { Chart, NumberedDot } from './chart.js';
import { chooseTimeUnit } from './time-unit.js';

export type NumberedArm = BoardArm & { number: number };

export function NumberedName({ arm }: { arm: NumberedArm }): Content {
  return (
    <>
      <b>{arm.number}</b> {nameBoardArm(arm)}
    </>
  );
}

function chooseUnit(measure: CostMeasure, largest: number): [string, (cost: number) => number] {
  if (measure === 'ENERGY')
    return toWattHours(largest) < 1 ? ['joules', (joules): number => joules] : ['watt-hours', toWattHours];
  return chooseTimeUnit(largest);
}

function Plot({
  tradeOff: { measure, hardware, tasks, points },
  arms,
}: {
  tradeOff: TradeOff;
  arms: Map<string, NumberedArm>;
}): Content {
  const [unit, convert] = chooseUnit(measure, Math.max(...points.map(({ cost }) => cost)));
  const dots = points.map((point) => ({
    ...point,
    arm: arms.get(point.arm) as NumberedArm,
    value: convert(point.cost),
    text: `${point.measuredTasks < tasks ? '~' : ''}${describeCost(measure, point.cost)}`,
  }));
  const front = dots.filter(({ onFront, arm }) => onFront && !arm.heldBack).reverse();
  const what = measure === 'TIME' ? 'Time' : 'Energy';
  const rows = dots.map(({ arm, text, onFront }) => [
    <NumberedName arm={arm} />,
    describeScore(arm),
    text,
    onFront && 'yes',
  ]);
  return (
    <div>
      <Chart
        title={`Score against ${what.toLowerCase()}${hardware === null ? '' : `, on ${hardware}`}`}
        xTitle={`mean ${unit} for a trial`}
        across={{ values: dots.map(({ value }) => value) }}
        up={{ values: [1], format: percent }}
        draw={({ x, y }) => [
          dots.map(({ value, arm: { interval } }) => (
            <path class="faint" d={`M${x(value)} ${y(interval.low)}V${y(interval.high)}`} />
          )),
          <path
            class="path"
            d={front
              .map(
                ({ value, arm }, index) =>
                  `${index === 0 ? `M${x(value)} ` : `H${x(value)}V`}${y(arm.score)}`,
              )
              .join('')}
          />,
          // The front is drawn last, so that it lies on top.
          dots
            .toSorted((a, b) => Number(a.onFront) - Number(b.onFront))
            .map(({ value, arm, onFront, text }) => (
              <g class={`${onFront ? 'front' : 'behind'}${arm.heldBack ? ' held' : ''}`}>
                <NumberedDot
                  at={[x(value), y(arm.score)]}
                  number={arm.number}
                  tip={`${nameBoardArm(arm)}: ${describeScore(arm)} at ${text}`}
                />
              </g>
            )),
        ]}
      />
      <Folded title="The numbers">
        <Table kind="numbers" head={['Arm', 'Score', what, 'Front']} rows={rows} />
      </Folded>
    </div>
  );
}

export function TradeOffs({ tradeOffs, arms }: { tradeOffs: TradeOff[]; arms: NumberedArm[] }): Content {
  const byId = new Map(arms.map((arm) => [arm.id, arm]));
  return (
    tradeOffs.length > 0 && [
      <h3>Trade-offs</h3>,
      <div class="charts">
        {tradeOffs.map((tradeOff) => (
          <Plot tradeOff={tradeOff} arms={byId} />
        ))}
      </div>,
      <Aside>
        The numbers are the rows of the table. Blue arms are the front: no arm with a better rank costs as
        little. {arms.some(({ heldBack }) => heldBack) && 'A hollow arm is held back. '}
        Costs include the failures, and are predicted for the tasks that an arm has not run.{' '}
        {tradeOffs.some(({ measure }) => measure === 'ENERGY')
          ? "Energy is a graphics card's, or that of the CPU and GPU where they share a chip, so compare it only within a chart."
          : 'Power was not measured.'}
      </Aside>,
    ]
  );
}
