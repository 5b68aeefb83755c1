import type { Finding } from '#libs/protocol';
import type { Audit, Evidence } from './audit.js';
import { emptyExit } from './audits/empty-exit.js';
import { noModelRequest } from './audits/no-model-request.js';
import { outputCut } from './audits/output-cut.js';
import { protectedFileEdited } from './audits/protected-file-edited.js';

export type { Evidence } from './audit.js';
export * from './disposition.js';
export * from './status.js';

const AUDITS: Audit[] = [outputCut, emptyExit, noModelRequest, protectedFileEdited];

export function audit(evidence: Evidence): Finding[] {
  return AUDITS.flatMap((rule) => {
    const found = rule.check(evidence);
    return found ? [{ code: rule.code, severity: rule.severity, ...found }] : [];
  });
}
