import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { installOnce } from '#libs/programs';
import { InputError, type TaskSpec } from '#libs/spec';
import { cacheFolder, exec, messageOf, removeFolder } from '#libs/system';
import { scanTree, type Tree } from '#libs/tree';
import { TASK_LIMITS } from './task.js';

/** For git's `info/attributes`: files stay byte for byte as they are stored, whatever a repository says. */
export const RAW_ATTRIBUTES = '* -text -filter -ident -working-tree-encoding !diff';

/** The files of one commit, and nothing of the history around it. A relative path starts at the task's folder. */
export async function filesOfCommit(
  { url, commit }: NonNullable<TaskSpec['git']>,
  folder: string,
  specFile: string,
): Promise<Tree> {
  const cached = join(cacheFolder(), 'commits', commit);
  const [store, files] = [join(cached, 'git'), join(cached, 'files')];
  const env = { ...process.env, GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file', GIT_TERMINAL_PROMPT: '0' };
  const git = (...args: string[]): Promise<unknown> => exec('git', ['--git-dir', store, ...args], { env });
  await installOnce(cached, async () => {
    await mkdir(join(store, 'info'), { recursive: true });
    await mkdir(files);
    await git('init', '--quiet', '--bare', '--template=');
    await writeFile(join(store, 'info/attributes'), `${RAW_ATTRIBUTES}\n`);
    await git(
      'fetch',
      '--quiet',
      '--depth',
      '1',
      '--',
      existsSync(resolve(folder, url)) ? resolve(folder, url) : url,
      commit,
    );
    await git('read-tree', commit);
    await git('--work-tree', files, 'checkout-index', '--all');
    await removeFolder(store);
  }).catch((error: unknown) => {
    const said = ((error as { stderr?: string }).stderr ?? messageOf(error)).trim().split('\n')[0];
    throw new InputError([
      { file: specFile, path: 'git', cause: `cannot get the commit ${commit}: ${said}` },
    ]);
  });
  const { tree, leftOut } = await scanTree(files, TASK_LIMITS);
  if (leftOut[0])
    throw InputError.of(specFile, `${leftOut[0].path} of the commit cannot be stored: ${leftOut[0].reason}`);
  return tree;
}
