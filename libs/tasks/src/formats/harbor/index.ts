import type { TaskFormat } from '../format.js';
import { readHarborTask } from './read.js';

/** Harbor's and Terminal-Bench's: a task.toml, an image, and a verifier that runs where the agent did. */
export const harbor: TaskFormat = {
  kinds: { harbor: () => 'exec "$(command -v bash || echo sh)" -c /solution/solve.sh' },
  reader: { file: 'task.toml', read: readHarborTask },
  check: async (job) => (await import('./known-answers.js')).checkHarborTask(job),
  prepare: async (job) => (await import('./prepare.js')).prepareHarborTrial(job),
  resumeSaving: async (job) => (await import('./save.js')).resumeSaving(job),
  grade: async (job) => (await import('./replay.js')).gradeHarborAttempt(job),
};
