// Arms by as few words as tell them apart.

import { type Arm, ARM_FACTORS, armKey, InputError, nearest } from '#libs/core/spec';

const ARMS_SHOWN = 12;

/** From the strictest. */
const FITS: ((name: string, word: string) => boolean)[] = [
  (name, word): boolean => name === word,
  (name, word): boolean => name.toLowerCase() === word.toLowerCase(),
  (name, word): boolean => name.toLowerCase().startsWith(word.toLowerCase()),
  (name, word): boolean => name.toLowerCase().includes(word.toLowerCase()),
];

export function listArmNames(some: Arm[]): string {
  const rest = some.length > ARMS_SHOWN ? [`and ${some.length - ARMS_SHOWN} more`] : [];
  return ['', ...some.slice(0, ARMS_SHOWN).map(armKey), ...rest].join('\n  ');
}

function namesOf(arm: Arm): string[] {
  return ARM_FACTORS.map((factor) => arm[factor]);
}

/** Each word takes a factor of its own. */
function canAssign(tests: ((name: string) => boolean)[], names: string[]): boolean {
  const [test, ...others] = tests;
  return !test || names.some((name, place) => test(name) && canAssign(others, names.toSpliced(place, 1)));
}

/** `text` has words with slashes between, each a model, an agent or a variant, or a part of its name. */
export function pickArm(text: string, arms: Arm[], experimentId: string): Arm {
  // An imported name may hold a slash itself.
  const whole = arms.find((arm) => armKey(arm) === text);
  if (whole) return whole;
  const names = [...new Set(arms.flatMap(namesOf))];
  const words = names.includes(text) ? [text] : text.split('/').filter(Boolean);
  const tests = words.map((word) => {
    const fits = FITS.find((candidate) => names.some((name) => candidate(name, word)));
    if (fits) return (name: string): boolean => fits(name, word);
    throw InputError.of(
      word,
      `is no model, agent or variant of ${experimentId}; the nearest is "${nearest(word, names)}"`,
    );
  });
  const fitting = arms.filter((arm) => canAssign(tests, namesOf(arm)));
  if (fitting.length === 1) return fitting[0] as Arm;
  if (fitting.length === 0)
    throw InputError.of(text, `is no arm of ${experimentId}, which has:${listArmNames(arms)}`);
  throw InputError.of(text, `name one of these arms of ${experimentId}:${listArmNames(fitting)}`);
}
