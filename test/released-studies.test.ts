import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { exec } from '#libs/host/system';
import { Farm } from './support/farm.js';
import { RELEASES } from './support/released.js';

const CELLS = 'matrix(rows: ["id"], measure: "tests") { cells { row rate stopped } }';

test.each(RELEASES.filter(({ version }) => version !== '0.1.0'))(
  'the study that version $version stored gives the same answers, from its backup and from its bundle',
  async ({ folder }) => {
    const { query, answer, bundled } = JSON.parse(readFileSync(join(folder, 'study.json'), 'utf8'));
    const farm = new Farm();
    onTestFinished(() => farm.destroy());
    await exec('tar', ['-xzf', join(folder, 'study.tar.gz'), '-C', farm.folder]);
    await farm.succeed('restore', 'backup');
    await farm.succeed('up', '--no-node');
    expect(await farm.graphql(query)).toEqual(answer);
    await farm.succeed('verify', bundled);

    const imported = (await farm.succeed('import', 'bundle.tar.gz')).trim();
    expect(await farm.experiment(imported, CELLS)).toEqual(await farm.experiment(bundled, CELLS));
  },
);
