import { type Contrast, findContrasts, findTies, MAX_ARMS_COMPARED } from '#libs/analysis/stats';
import { type Arm, armKey, listArms } from '#libs/core/spec';
import { ArmLink, Aside, type Content, Folded, Shaded, Table } from '#libs/reports/components';
import { count, createArmNamer } from '#libs/reports/words';
import type { ReportData, ShownArm } from '../report-data.js';

const SHOWN = { contrasts: 3, leads: 3, unfoldedArms: 5 };
const METHOD =
  'Two arms are tied if both 95% intervals of their difference include zero: that for tasks like these, and that for these tasks only. That is no proof that they are equal.';

function contrastTable(contrast: Contrast, nameOf: (arm: Arm) => string): Content {
  const splits = contrast.leads.flatMap((led) => led.slice(0, SHOWN.leads));
  const rows = (['first', 'second'] as const).map((side) => [
    nameOf(contrast[side]),
    ...splits.map((split) => (
      <Shaded share={split[side] / split.pairs}>
        {split[side]}/{split.pairs}
      </Shaded>
    )),
  ]);
  return <Table kind="heat" head={[`By ${contrast.by}`, ...splits.map(({ name }) => name)]} rows={rows} />;
}

function listTies(data: ReportData, arms: ShownArm[]): Content {
  const ties = findTies(data, data.rows, SHOWN.contrasts);
  if (!ties)
    return <Aside>Over {MAX_ARMS_COMPARED} arms are too many to compare each with every other.</Aside>;
  if (ties.length === 0) return [<p>No two arms with valid pairs are tied.</p>, <Aside>{METHOD}</Aside>];
  const nameOf = createArmNamer(listArms(data.spec));
  const rows = arms.flatMap((arm) => {
    const others = ties.flatMap(({ first, second }) =>
      armKey(first) === armKey(arm) ? second : armKey(second) === armKey(arm) ? first : [],
    );
    return others.length > 0 ? [[<ArmLink arm={arm} />, others.map(nameOf).join(', ')]] : [];
  });
  const all = <Table head={['Arm', 'Cannot be told from']} rows={rows} />;
  const contrasts = findContrasts(ties).slice(0, SHOWN.contrasts);
  return [
    arms.length > 2 && (
      <p>
        Of {count((arms.length * (arms.length - 1)) / 2)} ways to pick two arms, these trials leave{' '}
        {count(ties.length)} tied.
      </p>
    ),
    rows.length > SHOWN.unfoldedArms ? <Folded title="Every tie">{all}</Folded> : all,
    <Aside>{METHOD}</Aside>,
    contrasts.length > 0 && <h3>Tied arms that succeed in different places</h3>,
    contrasts.map((contrast) => contrastTable(contrast, nameOf)),
  ];
}

export function tiesSection(data: ReportData, arms: ShownArm[]): Content {
  const whole = arms.filter(({ cell }) => cell.stopped === 0);
  if (whole.length < 2) return null;
  return [
    listTies(data, whole),
    whole.length < arms.length && <Aside>Arms that stopped early are not compared here.</Aside>,
  ];
}
