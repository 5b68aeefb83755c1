import { expect, test } from 'vitest';
import { armKey, armsOf, experimentSchema, freezeSpec, needsOf, parseValue, promptUnder } from '#libs/spec';

const TASK = { name: 't', hash: 't', tags: [], hasSolution: false };
const specWith = (more) =>
  parseValue(
    experimentSchema,
    {
      ...{ name: 'x', tasks: ['t'], agents: { a: { kind: 'pi' }, b: { kind: 'goose' } } },
      models: { big: { engine: 'e', id: 'i' }, small: { engine: 'e', id: 'j', labels: { size: 's' } } },
      ...more,
    },
    'x.yaml',
  );

test('arms are those included, less those excluded', () => {
  const arms = {
    include: [{ model: 'big' }, { labels: { size: 's' }, agent: 'b' }],
    exclude: [{ model: 'big', agent: 'b' }],
  };
  expect(armsOf(specWith({ arms })).map(armKey)).toEqual(['big/a/default', 'small/b/default']);
});

test.each([
  [{ arms: { exclude: [{ agent: 'c' }] } }, 'names no agent of this experiment: "c"'],
  [{ arms: { exclude: [{}] } }, 'arms'],
  [{ agents: { a: { kind: 'goose', toolshim: true } } }, 'auxiliary'],
])('a matrix that cannot be meant is refused: %j', (more, message) => {
  expect(() => freezeSpec(specWith(more), [TASK], 'x.yaml')).toThrow(message);
});

test('no replacement finds its passage in what another put in', () => {
  const replacements = { a: { find: 'cat', with: 'dog' }, b: { find: 'dog', with: 'cat (.*)' } };
  expect(promptUnder({ replacements }, 'cat dog')).toBe('dog cat (.*)');
});

test('a task needs of its node what the experiment makes it use', () => {
  const harbor = { ...TASK, kind: 'harbor', hasImage: true };
  expect(needsOf(specWith(), TASK)).toEqual([]);
  expect(needsOf(specWith({ variants: { a: {}, b: { feedbackTurns: 1 } } }), TASK)).toEqual(['grade']);
  expect(needsOf(specWith(), harbor)).toEqual(['grade', 'image']);
  expect(needsOf(specWith({ environment: 'host' }), harbor)).toEqual(['grade', 'mounts']);
});
