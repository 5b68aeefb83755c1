import { cpus } from 'node:os';
import { exec } from '#libs/system';

/** The NVIDIA GPUs' names, or else the processor's, which also tells integrated GPUs apart. */
export async function detectHardware(): Promise<string> {
  const query = ['--query-gpu=name', '--format=csv,noheader'];
  const { stdout } = await exec('nvidia-smi', query, { timeout: 10_000 }).catch(() => ({ stdout: '' }));
  const name = (stdout.trim() || cpus()[0]?.model || process.arch).toLowerCase();
  const words = name.replace(/\((r|tm)\)|nvidia|geforce/g, '').match(/[a-z0-9.]+/g) ?? [process.arch];
  return words.join('-').slice(0, 100);
}
