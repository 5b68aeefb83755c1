import { randomBytes } from 'node:crypto';
import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { NodeClient, UserClient } from '#libs/client';
import { PROTOCOL_HEADER, PROTOCOL_VERSION } from '#libs/protocol';
import { exec, removeFolder, sha256OfFile, syncFileSystem, syncToDisk } from '#libs/system';
import { pushWeights, WeightsCache } from '#libs/weights';
import { quietly } from '#rig';
import { middleOf, msOf, quotients, repeated, type Row } from '../figure.js';
import { withFarm } from '../trials.js';

const MEBIBYTES = 2048;

/** How far this process's resident memory rises during the work. */
async function addedMegabytes(work: () => Promise<unknown>): Promise<number> {
  const before = process.memoryUsage.rss();
  let most = before;
  const sampler = setInterval(() => (most = Math.max(most, process.memoryUsage.rss())), 20);
  await work().finally(() => clearInterval(sampler));
  return (most - before) / 1e6;
}

export const weights: Row = (sized) =>
  withFarm(async (farm) => {
    const [mebibytes, file, folder] = [
      sized(MEBIBYTES),
      join(farm.folder, 'm.bin'),
      join(farm.folder, 'cache'),
    ];
    await repeated(mebibytes, () => appendFile(file, randomBytes(1024 ** 2)));
    await farm.succeed('up', '--no-node');
    const url = farm.addresses.api;
    const user = new UserClient({ url, token: farm.settings.token });
    const pushed = await pushWeights(user, file, 'm', quietly);
    const token = await user.enrol({ name: 'n', roles: ['run'] });
    const cache = new WeightsCache(
      { folder, maxBytes: Infinity, spareBytes: 0 },
      new NodeClient({ url, token }),
    );

    const plainly = async (): Promise<void> => {
      const headers = [
        '-H',
        `authorization: Bearer ${token}`,
        '-H',
        `${PROTOCOL_HEADER}: ${PROTOCOL_VERSION}`,
      ];
      await exec('curl', ['-sSf', ...headers, '-o', file, `${url}/node/weights/${pushed.hash}/0?from=0`]);
      if ((await sha256OfFile(file)) !== pushed.files[0]?.sha256)
        throw new Error('The plain GET gave other bytes');
      await syncToDisk(file);
    };
    const [ours, theirs, memory]: [number[], number[], number[]] = [[], [], []];
    const fetchIntoCache = async (): Promise<void> => {
      const leasing = async (): Promise<void> =>
        (await cache.lease(pushed, null, new AbortController().signal)).release();
      memory.push(await addedMegabytes(leasing));
    };
    const afresh = async (work: () => Promise<void>): Promise<number> => {
      await Promise.all([rm(file, { force: true }), removeFolder(folder)]);
      await syncFileSystem(farm.folder);
      return msOf(work);
    };
    await repeated(sized(3), async () => {
      ours.push(await afresh(fetchIntoCache));
      theirs.push(await afresh(plainly));
    });
    return [
      {
        what: `${mebibytes} MiB of weights to a node's cache, verified, against a plain GET and then a checksum`,
        ...middleOf(quotients(ours, theirs)),
        atMost: 1,
      },
      {
        what: 'The most memory that it adds',
        value: Math.max(...memory),
        spread: memory,
        unit: 'MB',
        atMost: 100,
      },
    ];
  });
