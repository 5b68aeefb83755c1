import { measureDisk } from '#libs/host/system';
import type { Source } from '../source.js';

export function diskOf(folder: string): Source {
  return {
    name: 'disk',
    costly: false,
    read: async () => ({ freeDiskBytes: (await measureDisk(folder)).freeBytes }),
  };
}
