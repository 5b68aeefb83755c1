import { ARTIFACT } from '#libs/core/protocol';
import type { Audit } from '../audit.js';

export const gradeReplayed: Audit = {
  code: 'GRADE_REPLAYED',
  quotesNothing: true,
  check({ grading }) {
    const replayed = grading.checks.find((check) => check.replayed)?.replayed;
    if (!replayed) return null;
    const image = replayed === 'OTHER_IMAGE' ? " Its image was another build than the agent's." : '';
    return {
      message: `The verifier ran in a container that was rebuilt from the agent's saved files.${image}`,
      evidence: ARTIFACT.container,
    };
  },
};
