// Each arm's result and warnings, which every tab of an experiment needs.

import type { UseQueryResult } from '@tanstack/preact-query';
import { max, sum } from 'd3-array';
import { type Experiment, fields, type FieldsSelection } from '#libs/client/graphql';
import { type Content, Folded, Limitations, List, LimitationText } from '#libs/reports/components';
import { type Limitation, listLimitations, titleWarning } from '#libs/reports/words';
import { type LiveExperiment, useExperimentFields, useRevision } from '../api/experiment.js';
import { Card } from '../parts/page.js';
import { BY_ARM, linkArms } from './arms.js';
import { CELL } from './matrix.js';

/** With one of these, the numbers are not what a reader takes them for, so it is never folded away. */
const LEADING_WARNINGS = ['SCRIPTED', 'IMPORTED', 'TEST_OUTPUT_SHOWN', 'AMENDED'];

const ARM = fields('model', 'agent', 'variant');
const OVERVIEW = {
  tiers: true,
  factors: { name: true },
  matrix: { notes: true, cells: CELL },
  best: { summary: true, arm: ARM, originalArm: ARM },
  savings: { __scalar: true },
} as const;
export type Overview = FieldsSelection<Experiment, typeof OVERVIEW>;

export function useOverview(experiment: LiveExperiment): UseQueryResult<Overview> {
  const revision = useRevision();
  const { matrix, best, savings } = OVERVIEW;
  return useExperimentFields(experiment, {
    ...OVERVIEW,
    matrix: { ...matrix, __args: { rows: BY_ARM, revision } },
    best: { ...best, __args: { revision } },
    savings: { ...savings, __args: { revision } },
  });
}

function findLimitations(overview: Overview | undefined): Limitation[] {
  return listLimitations(linkArms('', overview?.matrix.cells ?? [], undefined));
}

export function listLeadingWarnings(overview: Overview | undefined): Limitation[] {
  return findLimitations(overview).filter(({ code }) => LEADING_WARNINGS.includes(code));
}

export function Caveats({ overview }: { overview: Overview | undefined }): Content {
  const all = findLimitations(overview);
  const leading = new Map(listLeadingWarnings(overview).map((limitation) => [limitation.code, limitation]));
  const others = all.filter(({ code, message }) => leading.get(code)?.message !== message);
  const titles = new Set(others.map(({ code }) => titleWarning(code).toLowerCase()));
  return (
    all.length > 0 && (
      <div class="notice">
        {[...leading.values()].map((limitation) => (
          <div>
            <LimitationText limitation={limitation} />
          </div>
        ))}
        {others.length > 0 && (
          <Folded title={`Some results are ${[...titles].join('; ')}`}>
            <List
              items={others.map((limitation) => (
                <LimitationText limitation={limitation} />
              ))}
            />
          </Folded>
        )}
      </div>
    )
  );
}

export function LimitationsCard({ overview }: { overview: Overview }): Content {
  const { cells } = overview.matrix;
  const countOf = (status: 'planned' | 'invalid' | 'errored'): number =>
    sum(cells, ({ counts }) => counts[status]);
  return (
    <Card title="What these numbers are not">
      <Limitations
        limitations={findLimitations(overview)}
        counts={{ planned: countOf('planned'), invalid: countOf('invalid'), errored: countOf('errored') }}
        tasks={max(cells, ({ tasks }) => tasks) ?? 0}
      />
    </Card>
  );
}
