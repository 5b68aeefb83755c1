import { readFileSync } from 'node:fs';

/** For each mount point but the root, whether it can be written. */
export function readMounts(): Map<string, boolean> {
  const mounts = new Map<string, boolean>();
  for (const line of readFileSync('/proc/self/mounts', 'utf8').trim().split('\n')) {
    const [, path = '', , options = ''] = line.split(' ');
    const unescaped = path.replace(/\\([0-7]{3})/g, (_, code: string) =>
      String.fromCharCode(parseInt(code, 8)),
    );
    if (path !== '/') mounts.set(unescaped, options.startsWith('rw'));
  }
  return mounts;
}

/** The path and the folders above it, but for the root. The nearest comes first. */
export function listUpward(path: string): string[] {
  const paths: string[] = [];
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) paths.push(path.slice(0, end));
  return paths;
}
