import { percent, points } from '#libs/analysis/stats';
import { type ArmFilter, type Comparison, fields, type FieldsSelection } from '#libs/client/graphql';
import {
  Aside,
  ComparisonFacts,
  type Content,
  DifferenceIntervals,
  InvalidPairs,
  List,
  TaskScoresTable,
} from '#libs/reports/components';
import { count, describeVerdict, listComparisonIntervals, orDash, plural } from '#libs/reports/words';
import { type Levels, pageAddress, trialAddress, useAddress } from '../addresses.js';
import {
  type LiveExperiment,
  useExperimentFields,
  useLiveExperiment,
  useRevision,
} from '../api/experiment.js';
import { INTERVAL, WARNING } from '../api/fields.js';
import { useOfferedExperiments } from '../experiments/experiments-table.js';
import { Filters, ParamCheckbox, ParamSelect, Select, toOptions } from '../parts/inputs.js';
import { Card } from '../parts/page.js';
import { Empty, Loaded } from '../parts/states.js';
import { experimentIdOf } from '../trial/trial.js';
import { BY_ARM, ArmSelect, describeLevels, MEASURES, toLevels, trialsAddress, useArms } from './arms.js';

const MOST_TASKS = 2000;
const MAY_DIFFER = ['hardware', 'tools'];

const PAIR = { ...fields('task', 'repetition'), baseline: { id: true }, candidate: { id: true } } as const;
const COMPARISON = {
  ...fields(
    'tasks',
    'validPairs',
    'difference',
    'baselineRate',
    'candidateRate',
    'wins',
    'losses',
    'ties',
    'pValue',
  ),
  interval: INTERVAL,
  onTheseTasks: INTERVAL,
  byTask: fields('task', 'pairs', 'baselineScore', 'candidateScore', 'difference'),
  examples: PAIR,
  invalid: { ...PAIR, reason: true },
  warnings: WARNING,
} as const;

interface Side {
  experimentId: string;
  levels: Levels;
}
type Sides = Record<'baseline' | 'candidate', Side>;

function toFilter({ model, agent, variant, ...labels }: Levels): ArmFilter {
  return { model, agent, variant, labels };
}

/** Each by what the other lacks. */
function nameSides({ baseline, candidate }: Sides): [string, string] {
  const nameOf = (own: Side, other: Side): string => {
    const differing = Object.entries(own.levels).filter(([factor, level]) => other.levels[factor] !== level);
    const parts = [
      describeLevels(Object.fromEntries(differing)),
      own.experimentId !== other.experimentId && own.experimentId,
    ];
    return parts.filter(Boolean).join(' in ') || describeLevels(own.levels);
  };
  return [nameOf(baseline, candidate), nameOf(candidate, baseline)];
}

function Compared({
  compared,
  sides,
}: {
  compared: FieldsSelection<Comparison, typeof COMPARISON>;
  sides: Sides;
}): Content {
  const { difference, baselineRate, candidateRate, tasks, validPairs, byTask, warnings, invalid } = compared;
  const revision = useRevision();
  const names = nameSides(sides);
  // A baseline from another experiment is at its newest revision.
  const revisionIn = (id: string): number | undefined =>
    id === sides.candidate.experimentId ? revision : undefined;
  const trialsOf = (side: keyof Sides, more: Levels = {}): string => {
    const { experimentId, levels } = sides[side];
    return trialsAddress(experimentId, { ...levels, ...more }, { revision: revisionIn(experimentId) });
  };
  const examples = new Map(
    compared.examples.map(({ task, baseline, candidate }) => [
      task,
      { left: baseline.id, right: candidate.id, revision },
    ]),
  );
  const ordered = byTask.toSorted(
    (a, b) => Math.abs(b.difference) - Math.abs(a.difference) || b.difference - a.difference,
  );
  return (
    <>
      <Card
        title={
          difference === null ? 'No pair of their trials can be compared.' : describeVerdict(compared, names)
        }
      >
        {difference !== null && (
          <div class="figures">
            <a href={trialsOf('baseline')}>
              <b>{orDash(baselineRate, percent)}</b>
              <small>{names[0]}</small>
            </a>
            <a href={trialsOf('candidate')}>
              <b>{orDash(candidateRate, percent)}</b>
              <small>{names[1]}</small>
            </a>
            <span>
              <b>{points(difference)}</b>
              <small>
                points, over {plural(tasks, 'task')} and {plural(validPairs, 'pair')}
              </small>
            </span>
          </div>
        )}
        <DifferenceIntervals difference={difference} intervals={listComparisonIntervals(compared)} />
        {difference !== null && <ComparisonFacts comparison={compared} />}
        <List items={warnings.map(({ message }) => message)} />
        <InvalidPairs
          pairs={invalid}
          hrefOf={(id) => trialAddress(id, { revision: revisionIn(experimentIdOf(id)) })}
        />
        <Aside>
          This comparison is no registered rule. Among many that you try, some will differ by luck.
        </Aside>
      </Card>
      {byTask.length > 0 && (
        <Card title="Task by task">
          <TaskScoresTable
            tasks={ordered.slice(0, MOST_TASKS)}
            names={names}
            hrefOf={(task, side) => trialsOf(side, { task })}
            more={[
              'A pair',
              (task): Content => (
                <a class="whole beside-cells" href={pageAddress('side-by-side', examples.get(task))}>
                  Side by side
                </a>
              ),
            ]}
          />
          <Aside>
            The largest differences come first.
            {byTask.length > MOST_TASKS && ` ${count(byTask.length - MOST_TASKS)} more tasks are left out.`}
          </Aside>
        </Card>
      )}
    </>
  );
}

function ComparedSides({ experiment, sides }: { experiment: LiveExperiment; sides: Sides }): Content {
  const { get } = useAddress();
  const revision = useRevision();
  const { baseline, candidate } = sides;
  const other = useLiveExperiment(baseline.experimentId).data;
  const query = useExperimentFields(
    { id: experiment.id, stamp: `${experiment.stamp} ${other?.stamp}` },
    {
      compare: {
        __args: {
          baseline: toFilter(baseline.levels),
          candidate: toFilter(candidate.levels),
          baselineExperiment: get('against'),
          measure: get('measure') ?? 'accepted',
          withinWall: get('withinWall'),
          mayDiffer: MAY_DIFFER.filter(get),
          revision,
        },
        ...COMPARISON,
      },
    },
  );
  return <Loaded query={query}>{({ compare }) => <Compared compared={compare} sides={sides} />}</Loaded>;
}

export function CompareTab({ experiment }: { experiment: LiveExperiment }): Content {
  const { get, getLevels, change, replaceLevels } = useAddress();
  const against = get('against');
  const own = useArms(experiment.id);
  const theirs = useArms(against ?? experiment.id);
  const others = useOfferedExperiments().flatMap(({ id }) => (id === experiment.id ? [] : id));
  const sideOf = (prefix: keyof Sides, experimentId: string, arm: string[] = []): Side => {
    const given = getLevels(prefix);
    return { experimentId, levels: Object.keys(given).length > 0 ? given : toLevels(BY_ARM, arm) };
  };
  const view = (baselines: string[][], candidates: string[][]): Content => {
    const sides = {
      baseline: sideOf('baseline', against ?? experiment.id, baselines[0]),
      candidate: sideOf('candidate', experiment.id, (!against && candidates[1]) || candidates[0]),
    };
    return (
      <>
        <Filters>
          <ArmSelect label="Baseline" prefix="baseline" arms={baselines} chosen={sides.baseline.levels} />
          <Select
            label="From"
            none="This experiment"
            value={against}
            options={toOptions(others)}
            onChoose={(id) => change({ ...replaceLevels('baseline', {}), against: id })}
          />
          <ArmSelect label="Candidate" prefix="candidate" arms={candidates} chosen={sides.candidate.levels} />
          <ParamSelect name="measure" label="Counting" options={MEASURES} />
          {get('withinWall') && <ParamSelect name="withinWall" label="Within" none="Any time" options={[]} />}
          {MAY_DIFFER.map((factor) => (
            <ParamCheckbox name={factor} label={`Pair unlike ${factor}`} />
          ))}
        </Filters>
        {JSON.stringify(sides.baseline) === JSON.stringify(sides.candidate) ? (
          <Empty title="Choose two different arms.">The baseline can come from another experiment.</Empty>
        ) : (
          <ComparedSides experiment={experiment} sides={sides} />
        )}
      </>
    );
  };
  return (
    <Loaded query={own}>
      {({ matrix }) => <Loaded query={theirs}>{(other) => view(other.matrix.rows, matrix.rows)}</Loaded>}
    </Loaded>
  );
}
