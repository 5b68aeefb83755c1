import { type Arm, ARM_FACTORS, type ArmFactor } from '#libs/core/spec';

/** The factors in which some arms differ. */
export function listVaried(arms: Arm[]): ArmFactor[] {
  return ARM_FACTORS.filter((factor) => arms.some((arm) => arm[factor] !== arms[0]?.[factor]));
}

/** Its names leave out what all these arms share. */
export function createArmNamer(arms: Arm[], separator: string = ' / '): (arm: Arm) => string {
  const varied = listVaried(arms);
  return (arm) => varied.map((factor) => arm[factor]).join(separator) || arm.model;
}

/** For an arm that is shown without the others. */
export function nameArm({ model, agent, variant }: Arm): string {
  return [model, agent, ...(variant === 'default' ? [] : [variant])].join(' / ');
}
