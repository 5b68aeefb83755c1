import { type AgentOf, SOLUTION_FOLDER } from './agent.js';

/** Copies the task's solution over the repository. It should always be accepted. */
export const reference: AgentOf<'reference'> = {
  needsSolution: true,
  command: () => ({ argv: ['cp', '-RP', '--remove-destination', `${SOLUTION_FOLDER}/.`, '.'], env: {} }),
};
