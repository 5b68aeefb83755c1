import { group } from 'd3-array';
import { isScored, type TrialRow } from '#libs/analysis/stats';
import { ArmLink, Aside, type Content, Shaded, Table } from '#libs/reports/components';
import { causeOf } from '../failures.js';
import type { ShownArm } from '../report-data.js';

function causesTable(arms: ShownArm[]): Content {
  const order = (row: TrialRow): string =>
    `${row.status === 'ACCEPTED' ? 0 : isScored(row) ? 1 : 2} ${causeOf(row)}`;
  const causes = [...new Set(arms.flatMap(({ cell }) => cell.trials.map(order)))]
    .sort()
    .map((key) => key.slice(2));
  const rows = arms.map((arm) => {
    const { trials } = arm.cell;
    const byCause = group(trials, causeOf);
    return [
      <ArmLink arm={arm} />,
      ...causes.map((cause) => {
        const found = byCause.get(cause)?.length ?? 0;
        return (
          <Shaded share={found / trials.length} scale="share">
            {found || '·'}
          </Shaded>
        );
      }),
    ];
  });
  return <Table kind="heat" head={['Arm', ...causes]} rows={rows} />;
}

export function outcomesSection(arms: ShownArm[]): Content {
  const findings = arms.flatMap((arm) => {
    const named = arm.cell.findings.map(({ code, severity, trials }, index) => (
      <>
        {index > 0 && ', '}
        <code>{code}</code>
        {severity !== 'NOTE' && ` (${severity.toLowerCase()})`} in {trials}
      </>
    ));
    return named.length > 0 ? [[<ArmLink arm={arm} />, named]] : [];
  });
  return [
    causesTable(arms),
    findings.length > 0 && [
      <h3>What the audits found</h3>,
      <Table head={['Arm', 'Findings, with the number of trials']} rows={findings} />,
      <Aside>
        A taint keeps a trial from being accepted. An invalid trial leaves the rate. Other findings change no
        status.
      </Aside>,
    ],
  ];
}
