import {
  describeLoad,
  listSpeedCells,
  listSpeedNotes,
  nameSpeed,
  type ShownSpeed,
  SPEED_COLUMNS,
} from '#libs/reports/words';
import { Aside, type Content, Folded, Table } from './basics.js';
import { Chart, Key, Line, NumberedDot, type Place } from './chart.js';

const DOT_WIDTH = 16;

export interface DepthSeries {
  number: number;
  name: string;
  /** The shallowest first. */
  points: { depth: number; perSecond: number }[];
}

/** Each line's number goes on its deepest point that no earlier number covers. */
function placeNumbers(paths: Place[][]): Place[] {
  const taken: Place[] = [];
  const isFree = ([x, y]: Place): boolean =>
    taken.every(([atX, atY]) => Math.hypot(x - atX, y - atY) >= DOT_WIDTH);
  for (const path of paths) taken.push(path.findLast(isFree) ?? (path.at(-1) as Place));
  return taken;
}

export function DepthChart({ title, series }: { title: string; series: DepthSeries[] }): Content {
  const lines = series.filter(({ points }) => points.length > 0);
  const all = lines.flatMap(({ points }) => points);
  return (
    all.length > 0 && (
      <Chart
        title={title}
        xTitle="tokens in the prompt"
        across={{ values: all.map(({ depth }) => depth) }}
        up={{ values: all.map(({ perSecond }) => perSecond) }}
        draw={({ x, y }) => {
          const paths = lines.map(({ points }) =>
            points.map(({ depth, perSecond }): Place => [x(depth), y(perSecond)]),
          );
          const places = placeNumbers(paths);
          return [
            paths.map((points) => <Line points={points} />),
            lines.map(({ number, name }, index) => (
              <NumberedDot at={places[index] as Place} number={number} tip={name} />
            )),
          ];
        }}
      />
    )
  );
}

interface MeasuredSpeedsProps {
  speeds: (ShownSpeed & { measuredAt: Date | string })[];
  isUnfolded?: boolean;
}

/** What `trialfarm speed` measured. */
export function MeasuredSpeeds({ speeds, isUnfolded }: MeasuredSpeedsProps): Content {
  const series = speeds
    .map((speed) => ({ speed, name: nameSpeed(speed) }))
    .sort((a, b) => a.name.localeCompare(b.name, 'en'))
    .map((each, index) => ({ ...each, number: index + 1 }));
  // A scripted model's figures would dwarf the real ones.
  const charts = [false, true].map((scripted) =>
    (['Prefill', 'Decode'] as const).map((phase) => {
      const rate = phase === 'Prefill' ? 'prefillPerSecond' : 'decodePerSecond';
      const own = series
        .filter(({ speed }) => speed.scripted === scripted)
        .map(({ speed, ...named }) => ({
          ...named,
          points: speed.points.flatMap(({ promptTokens: depth, [rate]: perSecond }) =>
            perSecond === null ? [] : { depth, perSecond },
          ),
        }));
      return (
        <DepthChart
          title={`${phase}, ${scripted ? 'of scripted models' : 'in tokens a second'}`}
          series={own}
        />
      );
    }),
  );
  const figures = series.map(({ number, name, speed }) => [
    <h3>
      {number} {name}
    </h3>,
    <Aside>
      {describeLoad(speed)} · measured {new Date(speed.measuredAt).toISOString().slice(0, 10)}
    </Aside>,
    <Table kind="numbers" head={SPEED_COLUMNS} rows={speed.points.map(listSpeedCells)} />,
  ]);
  return [
    <div class="charts">{charts}</div>,
    <Key series={series} />,
    <Aside>
      Measured apart from the trials, with their weights, engine and settings, on an otherwise idle node.
      Prefill is that of a whole prompt, with none of it cached.
    </Aside>,
    series.map(({ number, speed }) =>
      listSpeedNotes(speed).map((note) => (
        <Aside>
          <b>{number}</b> {note}
        </Aside>
      )),
    ),
    isUnfolded ? figures : <Folded title="The figures, with load time, memory and power">{figures}</Folded>,
  ];
}
