import type { TaskSpec } from '#libs/spec';
import type { Task } from './task.js';

export const BRIEF_FILE = 'brief.json';

/** What a task needs of the machine that runs its agent or its checks. */
export type Needs = Pick<TaskSpec, 'toolchain' | 'setup' | 'allowHosts' | 'env' | 'image' | 'workdir'>;

export interface Stage {
  /** Null for the first. */
  name: string | null;
  prompt: string;
  before: TaskSpec['stages'][number]['before'];
}

/** What a node may know of a task in order to run it. It says nothing of the checks. */
export interface Brief {
  needs: Needs;
  stages: Stage[];
}

export function briefOf({ spec, prompts }: Task): Brief {
  const { toolchain, setup, allowHosts, env, image, workdir } = spec;
  const stages = [{ name: null, before: 'restart' } as const, ...spec.stages];
  return {
    needs: { toolchain, setup, allowHosts, env, image, workdir },
    stages: stages.map(({ name, before }, index) => ({ name, before, prompt: prompts[index] ?? '' })),
  };
}
