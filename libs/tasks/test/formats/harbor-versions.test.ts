import { expect, test } from 'vitest';
import { readTask } from '#libs/tasks/formats';
import { folderWith } from '../../../../test/support/files.js';
import { chooseSource } from '../../src/formats/harbor/versions.js';

const FILES = {
  'task.toml': '[[steps]]\nname = "one"\n[[steps]]\nname = "two"\n',
  'environment/Dockerfile': 'FROM base\n',
  'steps/one/instruction.md': 'One.',
  'steps/one/tests/test.sh': 'one',
  'steps/two/instruction.md': 'Two.',
  'steps/two/tests/test.sh': 'two',
};
const versionWith = (files) => readTask(folderWith({ ...FILES, ...files }), 'task', { name: 'task' });
const step = (name) => ({ name, rewards: { reward: 1 }, error: null });
const live = { steps: [step('one'), step('two')], isTaskBroken: false };
const broken = { steps: [step('one'), { ...step('two'), error: { type: 'X' } }], isTaskBroken: true };
const saved = { steps: [step('one')], isStepOpen: true, unsaved: null };
const served = { ...saved, unsaved: 'processes were left running: nginx' };
const LAST = { 'steps/two/tests/test.sh': 'new' };

test.each([
  ['the same version', {}, live, saved, 'live'],
  [
    'a new prompt and solution',
    { 'steps/two/instruction.md': 'New.', 'solution/solve.sh': '' },
    live,
    served,
    'live',
  ],
  ['the same version, from 0.1.0', {}, live, null, 'live'],
  ['a death', {}, null, saved, 'saved'],
  ['a verifier that gave no grade', {}, broken, saved, 'saved'],
  ['a verifier that gave no grade, beside a server', {}, broken, served, 'live'],
  ['a new last verifier', LAST, live, saved, 'saved'],
  [
    'a new time for the last verifier',
    { 'task.toml': `${FILES['task.toml']}verifier.timeout_sec = 5` },
    live,
    saved,
    'saved',
  ],
  ['a new verifier for a step that never ran', LAST, live, { ...saved, isStepOpen: false }, 'live'],
  ['a new verifier, beside a server', LAST, live, served, 'nginx'],
  ['a new verifier, from 0.1.0', LAST, live, null, '0.1.0'],
  ['a new first verifier', { 'steps/one/tests/test.sh': 'new' }, live, saved, 'earlier step'],
  ['a new helper of all verifiers', { 'tests/helper.sh': '' }, live, saved, 'earlier step'],
  ['a new image', { 'environment/Dockerfile': 'FROM other\n' }, live, saved, 'another environment'],
])('what a grade comes from after %s', async (_, files, live, saved, expected) => {
  const source = chooseSource({ given: await versionWith({}), task: await versionWith(files), live, saved });
  expect(source.cause ?? source.kind).toContain(expected);
});
