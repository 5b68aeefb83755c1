import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packageRoot } from '#libs/host/system';
import { readExperimentFile } from '../services/cli/src/experiment-file.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, shell, task } from './support/specs.js';

const STUDIES = join(packageRoot, 'examples/studies');
const ANSWER = {
  overall: 4,
  defects: [{ severity: 'blocker', summary: 'There is no program.', command: 'ls' }],
  claims: [],
};
const REVIEWER = {
  conversations: [
    {
      replies: [
        { shell: 'ls' },
        { shell: `echo '${JSON.stringify(ANSWER)}' >"$TRIALFARM_REVIEW_FILE"` },
        { text: 'Done.' },
      ],
    },
  ],
};
const farm = new SharedFarm();
afterAll(() => farm.destroy());
beforeAll(async () => {
  farm.write({
    'scripts/reviewer.yaml': JSON.stringify(REVIEWER),
    'scripts/any.yaml': 'conversations: [{ replies: [{ text: Done. }] }]',
    'scripts/small.yaml': 'conversations: []',
  });
  const scripted = { kind: 'scripted', scripts: 'scripts' };
  await farm.up({ slots: 2, engines: { llama: scripted, ollama: scripted } });
});

const mapValues = (entries, change) =>
  Object.fromEntries(Object.entries(entries).map(([name, value]) => [name, change(value, name)]));

/** The study's own arms, labels, tiers and rules, once each, with scripted models, a light agent, and stand-ins for its tasks. */
async function shrunk(name, { tags, only }) {
  const { spec, tasks } = await readExperimentFile(join(STUDIES, `${name}.yaml`), join(farm.folder, name));
  expect(tasks.flatMap((own) => own.spec.tags)).toEqual(expect.arrayContaining(tags));
  const kept = (entries) =>
    Object.fromEntries(Object.entries(entries).filter(([key]) => only?.includes(key) ?? true));
  const isKept = ({ model, agent }) => [model, agent].every((key) => !key || (only?.includes(key) ?? true));
  return {
    ...spec,
    tasks: tags.map((tag) =>
      task(tag, {
        'task.yaml': `tags: [${tag}]\nchecks: [{ name: answer, run: cmp answer.txt expected.txt }]`,
      }),
    ),
    models: mapValues(kept(spec.models), (model) => ({
      ...model,
      id: 'any',
      auxiliary: model.auxiliary && { id: 'small' },
    })),
    agents: mapValues(kept(spec.agents), (_, agent) =>
      shell(`${ASK} && echo ${agent === 'plain' ? 41 : 42} >answer.txt`),
    ),
    arms: spec.arms && mapValues(spec.arms, (filters) => filters.filter(isKept)),
    review: spec.review && {
      ...spec.review,
      model: { ...spec.review.model, id: 'reviewer' },
      agent: spec.agents[spec.review.agent],
    },
    repetitions: 1,
    preflight: { agents: 'skip', tasks: 'skip' },
  };
}

const filled = ({ matrix }) =>
  matrix.cells
    .filter(({ counts }) => counts.accepted > 0)
    .map(({ row, column }) => [...row, ...column].join(' '));

const EXPECTED = {
  'laptop-open-tasks': {
    tags: ['open'],
    async check(table, id) {
      expect(filled(table).sort()).toEqual(['open opencode', 'open pi']);
      const review = { reviewers: ['reviewer+opencode'], reviewed: 1, mergeReady: 0, passesWithBlocker: 1 };
      expect(table.matrix.cells).toMatchObject([{ review }, { review }]);
      const report = await fetch(new URL(`/reports/${id}`, farm.addresses.graphqlUrl), {
        headers: { authorization: `Bearer ${farm.settings.token}` },
      });
      expect(await report.text()).toMatch(
        /Blind review.*The farm's script.*It gave 4, which a blocker caps.*There is no program\. <code>ls/s,
      );
    },
  },
  'paired-rule': {
    tags: ['node'],
    check: ({ decisions }) =>
      expect(decisions).toMatchObject([
        { outcome: 'INSUFFICIENT_DATA', comparison: { validPairs: 1, difference: 1 } },
      ]),
  },
  'ordinary-against-strange': {
    tags: ['ordinary', 'strange'],
    check: (table) =>
      expect(filled(table).filter((cell) => cell.startsWith('moe'))).toEqual([
        'moe-35b thinking ordinary',
        'moe-35b thinking strange',
      ]),
  },
  'agent-grid': {
    tags: ['node'],
    only: ['qwen3-coder-30b', 'qwen2.5-coder-7b', 'goose-toolshim', 'hermes'],
    check: ({ matrix }) =>
      expect(
        matrix.cells
          .filter(({ tier }) => tier)
          .map(({ row, column, tier }) => `${row} ${column} ${tier}`)
          .sort(),
      ).toEqual(['qwen2.5-coder-7b goose-toolshim reliable', 'qwen3-coder-30b hermes reliable']),
  },
  'context-against-time': { tags: ['go'], check: (table) => expect(filled(table)).toHaveLength(12) },
};

test.each(readdirSync(STUDIES).flatMap((file) => /(.*)\.yaml$/.exec(file)?.[1] ?? []))(
  'the query of the study %s gives its table',
  async (name) => {
    const id = await farm.submit(await shrunk(name, EXPECTED[name]));
    await farm.finish(id);
    await EXPECTED[name].check(
      (await farm.graphql(readFileSync(join(STUDIES, `${name}.graphql`), 'utf8'), { id })).experiment,
      id,
    );
  },
);
