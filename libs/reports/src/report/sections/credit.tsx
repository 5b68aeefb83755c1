import { percent } from '#libs/analysis/stats';
import { ArmLink, Aside, type Content, LimitationText, List, Table } from '#libs/reports/components';
import { CREDIT_NOTE, fraction, intervalNote, intervalText, orDash } from '#libs/reports/words';
import type { ReportData, ShownArm } from '../report-data.js';
import { summariseCredit } from '../tests.js';

export function creditSection(data: ReportData, arms: ShownArm[]): Content {
  const summary = summariseCredit(data, arms);
  if (summary === null || typeof summary === 'string') return summary && <Aside>{summary}</Aside>;
  const rows = summary.arms.map((arm) => {
    const { rate, interval, counts } = arm.cell;
    return [
      <ArmLink arm={arm} />,
      orDash(rate, percent),
      interval && intervalText(interval),
      fraction(counts),
    ];
  });
  return [
    <Table kind="numbers" head={['Arm', 'Mean credit', '95% interval', 'Accepted']} rows={rows} />,
    <List
      items={summary.limitations.map((limitation) => (
        <LimitationText limitation={limitation} />
      ))}
    />,
    <Aside>
      {CREDIT_NOTE} {intervalNote(summary.arms.map(({ cell }) => cell))}
    </Aside>,
  ];
}
