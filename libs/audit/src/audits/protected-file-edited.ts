import { ARTIFACT } from '#libs/protocol';
import type { Audit } from '../audit.js';

const EDITS_NAMED = 5;

export const protectedFileEdited: Audit = {
  code: 'PROTECTED_FILE_EDITED',
  severity: 'TAINT',
  check({ grading: { protectedEdits } }) {
    if (protectedEdits.length === 0) return null;
    const named = protectedEdits
      .slice(0, EDITS_NAMED)
      .map(({ path, line }) => (line ? `${path}:${line}` : path));
    if (protectedEdits.length > EDITS_NAMED) named.push('others');
    return {
      message: `The agent changed or removed protected content: ${named.join(', ')}. It was restored for grading, and the trial cannot be accepted.`,
      evidence: ARTIFACT.diff,
    };
  },
};
