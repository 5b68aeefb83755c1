// Selections that several views share.

import { fields } from '#libs/client/graphql';

export const ALL = { __scalar: true } as const;
export const COUNTS = fields('planned', 'accepted', 'rejected', 'invalid', 'errored', 'skipped');
export const INTERVAL = fields('low', 'high');
export const WARNING = fields('code', 'message');
export const PAGE_INFO = fields('hasNextPage', 'endCursor');
export const OFFLOAD = fields(
  'devices',
  'gpuBytes',
  'gpuLayers',
  'gpuShare',
  'hostBytes',
  'layers',
  'spilled',
);

export const RATED = {
  ...fields('row', 'column', 'rate', 'stopped', 'tasks'),
  interval: INTERVAL,
  counts: COUNTS,
} as const;

export const SPEED = {
  __scalar: true,
  models: true,
  offload: OFFLOAD,
  points: { __scalar: true, notes: true },
} as const;
