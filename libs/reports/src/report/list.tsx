import type { Counts } from '#libs/analysis/stats';
import { Table } from '#libs/reports/components';
import { count, EXPORT_ENDINGS, formatTime, inWords, unscored } from '#libs/reports/words';
import { type Exported, listExportFormats } from './exports/applicable.js';
import { renderPage } from './page.js';
import type { ReportData } from './report-data.js';

type Listed = Pick<ReportData, 'id' | 'name' | 'state' | 'createdAt' | 'revision'> &
  Exported & {
    counts: Counts;
  };

/** `older` is the cursor of the next page, if there is one. */
export function renderList(experiments: Listed[], older: string | null): string {
  const rows = experiments.map((experiment) => {
    const { id, name, state, createdAt, importedFrom, revision, counts } = experiment;
    const path = `/reports/${encodeURIComponent(id)}`;
    return [
      <>
        <a href={path}>{name}</a>
        <br />
        <small>{id}</small>
      </>,
      formatTime(createdAt),
      `${importedFrom === null ? inWords(state) : 'Imported'}${revision > 1 ? `, revision ${revision}` : ''}`,
      <>
        {count(counts.planned)}
        <br />
        <small>{unscored(counts)}</small>
      </>,
      listExportFormats(experiment).map((format) => [
        <a href={`${path}/results.${EXPORT_ENDINGS[format]}`}>{format}</a>,
        ' ',
      ]),
    ];
  });
  return renderPage('Trialfarm', [
    <h1>Experiments</h1>,
    <nav>
      <a href="/console/">Console</a>
      <a href="/reports/leaderboard">Leaderboard</a>
    </nav>,
    rows.length > 0 ? (
      <Table head={['Experiment', 'Date', 'State', 'Trials', 'Export']} rows={rows} />
    ) : (
      <p>
        There are none yet. Try <code>trialfarm quickstart</code>.
      </p>
    ),
    older && (
      <nav>
        <a href={`/reports?after=${encodeURIComponent(older)}`}>Older →</a>
      </nav>
    ),
  ]);
}
