import type { Audit } from './audit.js';
import { answerKeySeen } from './audits/answer-key-seen.js';
import { checkSubverted } from './audits/check-subverted.js';
import { gradeReplayed } from './audits/grade-replayed.js';
import { protectedFileEdited } from './audits/protected-file-edited.js';
import { runnerSettingsIgnored } from './audits/runner-settings-ignored.js';

/** Of whether a grade can be trusted. */
export const GRADING_AUDITS: Audit[] = [
  checkSubverted,
  runnerSettingsIgnored,
  protectedFileEdited,
  answerKeySeen,
  gradeReplayed,
];
