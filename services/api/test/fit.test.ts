import 'reflect-metadata';
import { expect, test, vi } from 'vitest';
import { fitWithoutEstimate } from '#libs/core/protocol';
import { FitService } from '../src/weights/fit.service.js';

vi.mock('#libs/store/ledger', async (original) => ({
  ...(await original()),
  findWeightsByName: async () => ({}),
  readRecentDurations: async () => [],
  listNodes: async () => [{ name: 'n', online: true, roles: ['run'], sizedEngines: ['llama'] }],
}));

test.each([
  ['/home/me/notes', true, false],
  ['a/../../notes', true, false],
  ['a/m..gguf', true, true],
  ['/models/m.gguf', false, true],
])('%s, with read-only %s, reaches the node: %s', async (id, readOnly, reaches) => {
  const askFit = vi.fn(async () => [fitWithoutEstimate('UNKNOWN', 'From the node.')]);
  const hubModels = { foresee: async () => ({ sources: new Map(), warnings: [] }) };
  const service = new FitService({ dispatcher: { askFit } }, null, hubModels);
  const [{ reason }] = await service.fitModel({ id }, () => ({}), readOnly);
  expect(askFit).toHaveBeenCalledTimes(Number(reaches));
  expect(reason).toContain(reaches ? 'From the node.' : 'read-only token');
});
