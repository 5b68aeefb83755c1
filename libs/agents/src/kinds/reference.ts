import type { TaskKind } from '#libs/spec';
import { type AgentOf, PLACES } from '../agent.js';

const COPY = `cp -RP ${PLACES.solution}/. .`;
// A copy would write through a link that is in its way.
const LAY = `(cd ${PLACES.solution} && find . ! -type d -print0) | xargs -0 rm -rf -- && ${COPY}`;

const SCRIPTS: Record<TaskKind, string> = {
  code: LAY,
  open: `${LAY} && git add --all && git commit -q -m 'The reference'`,
  answer: `cat ${PLACES.solution}/answer.md`,
  'swe-bench': `git apply ${PLACES.solution}/patch.diff`,
  harbor: 'exec "$(command -v bash || echo sh)" -c /solution/solve.sh',
};

/** Gives the task's own solution. It should always be accepted. */
export const reference: AgentOf<'reference'> = {
  command: (_, { taskKind }) => ({ argv: ['sh', '-c', SCRIPTS[taskKind]], env: {} }),
};
