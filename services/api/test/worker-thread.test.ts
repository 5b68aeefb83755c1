import 'reflect-metadata';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { folderWith } from '../../../test/support/files.js';
import { WorkerThread } from '../src/worker-thread.js';

const script = vi.hoisted(() => ({ file: '' }));
vi.mock('#libs/host/system', async (original) => ({ ...(await original()), builtFile: () => script.file }));

const JOBS = `export default async ({ input }) => {
  if (input === 'hang') await new Promise(() => undefined);
  if (input.startsWith('crash')) setTimeout(() => { throw new Error('It crashed'); }, 50);
  return input === 'crash' ? new Promise(() => undefined) : { result: input };
};`;

function openWorker(source) {
  script.file = join(folderWith({ 'jobs.mjs': source }), 'jobs.mjs');
  const log = { error: vi.fn() };
  return { log, worker: new WorkerThread({ log }) };
}

test('a thread that crashes between jobs does not end the API, and the next job gets another', async () => {
  const { worker, log } = openWorker(JOBS);
  expect(await worker.run('keep', 'crash later')).toBe('crash later');
  await vi.waitFor(
    () => expect(log.error).toHaveBeenCalledWith(expect.stringContaining('It crashed')),
    20_000,
  );
  expect(await worker.run('keep', 'next')).toBe('next');
});

test('a crash fails the jobs of its thread, and those that waited for room run in the next', async () => {
  const { worker } = openWorker(JOBS);
  const inputs = [...Array(99).fill('hang'), 'crash', 'waits'];
  const outcomes = await Promise.allSettled(inputs.map((input) => worker.run('keep', input)));
  expect(outcomes.map(({ value, reason }) => value ?? reason.message)).toEqual([
    ...Array(100).fill('It crashed'),
    'waits',
  ]);
}, 30_000);

test('a thread that cannot start fails its jobs', async () => {
  const { worker } = openWorker("throw new Error('It cannot start');");
  await expect(worker.run('keep', 'first')).rejects.toThrow();
  await expect(worker.run('keep', 'second')).rejects.toThrow();
}, 30_000);
