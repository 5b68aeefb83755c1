import fs, { createWriteStream, type WriteStream } from 'node:fs';
import { isOutOfSpace } from './disk.js';

/** A sandbox that fills the disk is stopped, and its files removed, well within this time. */
const FULL_DISK_MS = 20_000;
const RETRY_MS = 50;

type Callback = (error: Error | null, ...results: unknown[]) => void;

function whenThereIsRoom(call: (...args: never[]) => void): (...args: unknown[]) => void {
  return (...args) => {
    const done = args.pop() as Callback;
    const deadline = performance.now() + FULL_DISK_MS;
    const onResult: Callback = (error, ...results) => {
      if (isOutOfSpace(error) && performance.now() < deadline) setTimeout(start, RETRY_MS);
      else done(error, ...results);
    };
    const start = (): void => void Reflect.apply(call, fs, [...args, onResult]);
    start();
  };
}

/** For what an attempt records while it runs. It waits out a disk that is full for a moment. */
export function createLogStream(file: string, flags: 'a' | 'w'): WriteStream {
  const calls = { open: whenThereIsRoom(fs.open), write: whenThereIsRoom(fs.write), close: fs.close };
  return createWriteStream(file, { flags, fs: calls });
}
