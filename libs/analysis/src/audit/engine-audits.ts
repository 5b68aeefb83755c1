import type { Audit, WireEvidence } from './audit.js';
import { noModelRequest } from './audits/no-model-request.js';
import { cacheCarriedOver } from './audits/cache-carried-over.js';
import { contextExceeded } from './audits/context-exceeded.js';
import { contextOverflow } from './audits/context-overflow.js';
import { noFirstToken, outputAborted, requestRefused, setupFault } from './audits/failed-requests.js';
import { outputCut } from './audits/output-cut.js';
import { overlapCacheChanged, overlapGainedTime, overlapSlowed, overlapTimeout } from './audits/overlap.js';
import { promptTruncated } from './audits/prompt-truncated.js';
import { samplerOverridden } from './audits/sampler-overridden.js';
import { streamCut } from './audits/stream-cut.js';
import { toolCallUnparsed } from './audits/tool-call-unparsed.js';
import { truncationUnchecked } from './audits/truncation-unchecked.js';
import { wrongModel } from './audits/wrong-model.js';

/** Of what the engine did with the requests. */
export const ENGINE_AUDITS: Audit<WireEvidence>[] = [
  outputCut,
  promptTruncated,
  truncationUnchecked,
  contextOverflow,
  contextExceeded,
  cacheCarriedOver,
  streamCut,
  wrongModel,
  samplerOverridden,
  toolCallUnparsed,
  outputAborted,
  requestRefused,
  setupFault,
  overlapTimeout,
  overlapSlowed,
  overlapGainedTime,
  overlapCacheChanged,
];

/** Of whether the model ever answered. An attempt that a fault ended has its cause already. */
export const ANSWER_AUDITS: Audit[] = [noModelRequest, noFirstToken];
