import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AgentUnavailableError, type Installed, installAgent } from '#libs/agents';
import { isDamage } from '#libs/client/http';
import type { AttemptOrder } from '#libs/core/protocol';
import type { AgentSpec } from '#libs/core/spec';
import { findFormat } from '#libs/tasks/formats';
import { NO_BASE } from '#libs/tasks/provision';
import { writeBoxNotes } from './box-notes.js';
import type { AttemptEnvironment } from './environment.js';
import { agentMounts } from './launch.js';
import { openNativeEnvironment } from './native-environment.js';
import type { NodeParts } from './node-context.js';
import { openReviewEnvironment } from './review/environment.js';
import type { SpoolEntry } from './spool.js';
import { buildSaveJob } from './verify.js';

export function installOnNode(
  { cache, progress, api }: NodeParts<'cache' | 'progress' | 'api'>,
  agent: AgentSpec,
): Promise<Installed> {
  return installAgent(agent, {
    cache,
    progress,
    download: (sha256, file) =>
      api.downloadUpload(sha256, file).catch((error: unknown) => {
        throw isDamage(error) ? new AgentUnavailableError(error.message) : error;
      }),
  });
}

/** Makes an attempt ready to start, off the slot's clock. */
export async function prepareAttempt(
  context: NodeParts<'cache' | 'progress' | 'api' | 'sandbox' | 'tasks' | 'provider' | 'grader' | 'shutdown'>,
  order: AttemptOrder,
  entry: SpoolEntry,
): Promise<AttemptEnvironment> {
  await entry.reset(order.task.sealed);
  await writeFile(entry.promptFile, '');
  const installed = await installOnNode(context, order.agent);
  if (order.review)
    return openReviewEnvironment(context, { ...order, review: order.review }, entry, installed);
  const { prepare } = findFormat(order.task);
  if (!prepare) return openNativeEnvironment(context, order, entry, installed);

  const { kind, inImage } = order.task;
  const task = await context.tasks.keep(order.task, join(entry.box, 'task'));
  await writeBoxNotes(entry, { kind, keepsDownloads: false, base: NO_BASE });
  const environment = await prepare({
    ...buildSaveJob(context, entry, kind),
    task,
    inImage,
    agent: order.agent,
    limits: order.limits,
    readOnly: agentMounts(installed, entry),
    shutdown: context.shutdown,
  });
  return { ...environment, installed };
}
