import { ARTIFACT } from '#libs/core/protocol';
import type { Audit } from '../audit.js';

export const filesLeftOut: Audit = {
  code: 'FILES_LEFT_OUT',
  quotesNothing: true,
  check({ changes, grading }) {
    const excess = changes.leftOut.find(({ reason }) => reason.startsWith('past the limit'));
    if (!excess || grading.grade === 'PASS') return null;
    return {
      message: `The work was graded without some of its files, which were ${excess.reason}.`,
      evidence: ARTIFACT.changes,
    };
  },
};
