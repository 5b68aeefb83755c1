import type { TaskSpec } from '#libs/spec';
import type { Db } from './database.js';

export interface TaskVersion {
  hash: string;
  spec: TaskSpec;
  prompt: string;
  hasSolution: boolean;
}

/** Call it once the task's files are in the artifact store. */
export async function recordTask(db: Db, version: TaskVersion): Promise<void> {
  await db.taskVersion.createMany({ data: version, skipDuplicates: true });
}

export async function nameTask(db: Db, name: string, hash: string): Promise<void> {
  await db.taskPush.create({ data: { name, hash } });
}

export async function findTask(db: Db, hash: string): Promise<TaskVersion | null> {
  const row = await db.taskVersion.findUnique({ where: { hash } });
  return row && { ...row, spec: row.spec as TaskSpec };
}

/** The version last pushed under a name, or else the one with this hash. */
export async function findTaskByName(db: Db, name: string, hash?: string): Promise<TaskVersion | null> {
  const push = await db.taskPush.findFirst({ where: { name, hash }, orderBy: { id: 'desc' } });
  return push && findTask(db, push.hash);
}
