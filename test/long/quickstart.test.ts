import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { byKey, Farm, outline, outlines, wireOf } from '../support/farm.js';

const farm = new Farm();
afterAll(() => farm.destroy());

test(
  'the quickstart accepts the good scripted model, rejects the flawed one, and says that they are scripted',
  { timeout: 480_000 },
  async () => {
    const printed = await farm.succeed('quickstart');
    expect(printed).toMatch(
      /good \/ opencode \(scripted\) +│ 6\/6 +│ 100% +│ 54.1% to 100% +│ 0 +│ 0 +│ reliable/,
    );
    expect(printed).toMatch(
      /flawed \/ opencode \(scripted\) +│ 0\/6 +│ 0% +│ 0% to 45.9% +│ 0 +│ 0 +│ fails/,
    );
    expect(printed).toMatch(/good-beats-flawed: MET .*\n.* from \+8.1 to \+100 for tasks like these/);
    expect(printed).toContain(farm.addresses.graphqlUrl);
    expect(printed).toContain(farm.addresses.guardedUiUrl);

    const trials = await farm.trials(/Experiment (\S+):/.exec(printed)[1]);
    expect(trials.filter(({ model }) => model === 'good').map(outline)).toEqual(
      Array(6).fill('ACCEPTED: EXITED PASS'),
    );
    expect(
      outlines(
        trials.filter(({ model }) => model === 'flawed'),
        'task',
      ),
    ).toEqual({
      'add-subcommand': 'REJECTED: EXITED FAIL EMPTY_EXIT OUTPUT_CUT',
      'answer-from-file': 'REJECTED: EXITED FAIL',
      'off-by-one': 'REJECTED: EXITED FAIL EDITS_NOT_RUN FALSE_COMPLETION PROTECTED_FILE_EDITED',
      'remove-dead-code': 'REJECTED: EXITED FAIL EDITS_NOT_RUN FALSE_COMPLETION',
      'rename-across-files': 'REJECTED: EXITED FAIL EDITS_NOT_RUN FALSE_COMPLETION',
      'trace-runtime-error': 'REJECTED: EXITED FAIL EDITS_NOT_RUN FALSE_COMPLETION',
    });
    expect(trials.every(({ attempts }) => attempts[0].scripted)).toBe(true);
    // opencode's grep tool works only with a working ripgrep in the sandbox.
    const renaming = await wireOf(byKey(trials.slice(0, 6), 'task')['rename-across-files'].attempts[0]);
    expect(renaming.at(-1).request).toContain('/work/src/shipping.js');
    expect(readFileSync(join(farm.home, 'logs/node.log'), 'utf8').match(/Loading a model/g)).toHaveLength(2);
  },
);
