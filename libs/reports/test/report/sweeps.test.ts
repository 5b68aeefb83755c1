import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { compare } from '#libs/analysis/stats';
import { expandSweeps, experimentSchema, listArms, listLabels, listSweeps } from '#libs/core/spec';
import { buildImportedSpec, importSpecSchema, readResults } from '#libs/reports/import';
import { renderCsv, renderMarkdown, renderReport } from '#libs/reports/report';
import { codes, MODEL, resultsOf, sideOf, trials } from '../../../analysis/test/stats/support.js';

const WRITTEN = {
  models: { q: { ...MODEL, sweep: { id: ['q4', 'q8'], context: ['16k', '8k', '128k'] } } },
  agents: { agent: { kind: 'pi', labels: { plugin: 'none' } } },
};
const WORDS = { '8k': 'R R R R', '16k': 'A R R R', '128k': 'A A A R' };

/** Every trial of q8 passes. */
function studyOf(written = WRITTEN, layout = undefined) {
  const keys = expandSweeps(experimentSchema, { value: written }, 'f');
  const { spec } = resultsOf([], keys);
  const rows = listArms(spec).flatMap((arm) => {
    const { id, labels } = spec.models[arm.model];
    return trials(arm.model, id === 'q8' ? 'A A A A' : (WORDS[labels.context] ?? 'A R A R'), arm);
  });
  const about = {
    id: 'x',
    name: 'x',
    state: 'COMPLETED',
    revision: 1,
    createdAt: new Date(0),
    importedFrom: null,
  };
  return { ...resultsOf(rows, keys), ...about, decisions: [], layout };
}

async function sectionOf(study, id) {
  let html = '';
  for await (const piece of renderReport(study, [], async () => null)) html += piece;
  return new RegExp(`id="${id}">(.*?)</(section|article)>`, 's').exec(html)[1];
}
const textOf = (html) => html.replace(/<[^>]*>/g, ' ').replace(/\s+/g, ' ');
const tableOf = (study, title) =>
  renderMarkdown(study)
    .split(`## ${title}\n\n`)[1]
    .split('\n\n')[0]
    .replace(/; [\d.]+% to [\d.]+%/g, '')
    .split('\n')
    .toSpliced(1, 1);

test('each swept key has a chart, whose points rise with the rate along the order of the amounts', async () => {
  const html = await sectionOf(studyOf(), 'sweeps');
  expect([...html.matchAll(/<figcaption>(.*?)</g)].map(([, title]) => title)).toEqual([
    'Accepted, against id',
    'Accepted, against context',
  ]);
  expect(textOf(html)).toContain('8k 16k 128k context (log scale)');
  const [q4, q8] = [...html.matchAll(/class="curve" points="(.*?)"/g)].map(([, points]) =>
    points.split(' ').map((point) => point.split(',').map(Number)),
  );
  const [bottom, top] = [q4[0][1], q8[0][1]];
  expect(q4.map(([, y]) => (bottom - y) / (bottom - top))).toEqual([0, 0.25, 0.75]);
  expect((q4[1][0] - q4[0][0]) / (q4[2][0] - q4[0][0])).toBeCloseTo(1 / 4, 2);
  expect(html.match(/class="whisker"/g)).toHaveLength(6);
});

test('a point is hollow if some of its trials have no score', async () => {
  const study = studyOf();
  expect(await sectionOf(study, 'sweeps')).not.toContain('hollow');
  study.rows[0].status = 'ERRORED';
  expect((await sectionOf(study, 'sweeps')).match(/class="point hollow"/g)).toHaveLength(1);
});

test('Markdown has each chart as a table, and pools only combinations that have every value', () => {
  expect(tableOf(studyOf(), 'Sweep of context')).toEqual([
    '| context | 8k | 16k | 128k |',
    '| id q4 | 0% (0/4) | 25% (1/4) | 75% (3/4) |',
    '| id q8 | 100% (4/4) | 100% (4/4) | 100% (4/4) |',
    '| All 2 combinations, pooled | 50% (4/8) | 62.5% (5/8) | 87.5% (7/8) |',
  ]);
  const uneven = studyOf({ ...WRITTEN, arms: { exclude: [{ labels: { id: 'q8', context: '8k' } }] } });
  expect(tableOf(uneven, 'Sweep of id').slice(2)).toEqual([
    '| context 8k | 0% (0/4) |  |',
    '| context 128k | 75% (3/4) | 100% (4/4) |',
    '| The 2 combinations that have every value, pooled | 50% (4/8) | 100% (8/8) |',
  ]);
});

test('two models that are swept over the same values have a line each', () => {
  const models = {
    a: { ...MODEL, sweep: { context: ['8k', '16k'] } },
    b: { ...MODEL, id: 'q8', sweep: { context: [8192] } },
  };
  expect(tableOf(studyOf({ models }), 'Sweep of context')).toEqual([
    '| context | 8k | 16k |',
    '| a | 0% (0/4) | 25% (1/4) |',
    '| b | 100% (4/4) |  |',
  ]);
});

test('a large sweep leads with its pool, has few lines to a chart, and says that no ties were sought', async () => {
  const sweep = {
    'sampler.top_k': [1, 2, 3, 4],
    'sampler.seed': Array.from({ length: 17 }, (_, seed) => seed),
  };
  const study = studyOf({ models: { q: { ...MODEL, sweep } } });
  const [lead, rest] = (await sectionOf(study, 'sweeps')).split(/<\/?details>/);
  expect(textOf(lead)).toContain('All 17 combinations, pooled');
  const lines = rest
    .split('<figure>')
    .slice(1)
    .map((figure) => figure.match(/class="curve"/g).length);
  expect(lines).toEqual([4, 4, 4, 4, 1]);
  expect(await sectionOf(study, 'ties')).toContain('too many');
});

test('a swept value stays text', async () => {
  const study = studyOf(
    { variants: { v: { sweep: { promptSuffix: ['<img src=x>|\n', '=1+1'] } } } },
    { rows: ['promptSuffix'] },
  );
  for (const id of ['matrix', 'sweeps', 'labels', 'arm-1'])
    expect(await sectionOf(study, id)).toContain('&lt;img src=x>');
  expect(tableOf(study, 'Sweep of promptSuffix')[0]).toBe(
    '| promptSuffix | \\<img src=x\\>\\|\\\\n | =1+1 |',
  );
  expect(parse(renderCsv(study), { columns: true }).at(-1)['label:promptSuffix']).toBe("'=1+1");
});

test('the matrix takes its rows and columns from any factors, and says what it pools', async () => {
  const study = studyOf(WRITTEN, { rows: ['plugin, agent'], columns: ['id'] });
  expect(textOf(await sectionOf(study, 'matrix'))).toMatch(
    /plugin \/ agent id q4 id q8 none \/ agent 33.3% 4\/12 .* 100% 12\/12 .*Each cell pools the trials of 3 arms/,
  );
  expect(tableOf(study, 'By plugin, agent, id')).toEqual([
    '| plugin | agent | id q4 | id q8 |',
    '| none | agent | 33.3% (4/12) | 100% (12/12) |',
  ]);
  expect(() => renderMarkdown(studyOf(WRITTEN, { rows: ['contxt'] }))).toThrow('the nearest is "context"');
});

test('labels go out with an export, and come back with its import', () => {
  const study = studyOf();
  expect(tableOf(study, 'Accepted trials')[0]).toMatch(/^\| Arm \| id \| context \| plugin \| Accepted/);
  const csv = renderCsv(study);
  expect(parse(csv, { columns: true })[0]).toMatchObject({
    agentLabels: '{"plugin":"none"}',
    'label:id': 'q4',
    'label:context': '16k',
    'label:plugin': 'none',
  });
  const rows = readResults(csv, 'f.csv', {});
  expect(listLabels(buildImportedSpec(rows, 'f.csv'))).toEqual(listLabels(study.spec));
  const given = expandSweeps(importSpecSchema, { value: WRITTEN }, 'f');
  expect(listSweeps(buildImportedSpec(rows, 'f.csv', given))).toEqual(listSweeps(study.spec));
});

test('agents pair by their labels, which are no difference in how they ran', () => {
  const agents = { agent: { kind: 'pi', labels: { day: 1 } }, other: { kind: 'pi', labels: { day: 2 } } };
  const study = studyOf({ ...WRITTEN, agents });
  const [baseline, candidate] = [
    { day: '1', id: 'q4' },
    { day: '2', id: 'q8' },
  ].map((labels) => sideOf(study, { labels }));
  const comparison = compare(baseline, candidate, { measure: 'accepted', mayDiffer: [] });
  expect(comparison.validPairs).toBe(12);
  expect(codes(comparison)).not.toContain('CONFOUNDED');
});
