import { writeFile } from 'node:fs/promises';
import { type Installed, installAgent } from '#libs/agents';
import type { AttemptOrder } from '#libs/protocol';
import type { AgentSpec } from '#libs/spec';
import type { Station } from './attempts.js';
import { openHarborSite } from './harbor-site.js';
import { openOwnSite } from './own-site.js';
import { openReviewSite } from './review/site.js';
import type { Site } from './site.js';
import type { SpoolEntry } from './spool.js';

export function installOn({ cache, progress, api }: Station, agent: AgentSpec): Promise<Installed> {
  return installAgent(agent, {
    cache,
    progress,
    download: (sha256, file) => api.downloadUpload(sha256, file),
  });
}

/** Makes an attempt ready to start, off the slot's clock. */
export async function prepareAttempt(
  station: Station,
  order: AttemptOrder,
  entry: SpoolEntry,
): Promise<Site> {
  await entry.reset(order.task.sealed);
  await writeFile(entry.promptFile, '');
  const installed = await installOn(station, order.agent);
  if (order.review) return openReviewSite(station, { ...order, review: order.review }, entry, installed);
  return (order.task.kind === 'harbor' ? openHarborSite : openOwnSite)(station, order, entry, installed);
}
