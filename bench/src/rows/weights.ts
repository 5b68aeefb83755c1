import { randomBytes } from 'node:crypto';
import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { UserClient } from '#libs/client/http';
import { PROTOCOL_HEADER, PROTOCOL_VERSION } from '#libs/core/protocol';
import { builtFile, exec, removeFolder, sha256OfFile, syncFileSystem, syncToDisk } from '#libs/host/system';
import { pushWeights } from '#libs/engines/weights';
import { quietly } from '#rig';
import type { Fetch, Fetched } from '../fetch-weights-main.js';
import { summariseSamples, msOf, repeated, type Row } from '../figure.js';
import { withFarm } from '../trials.js';

const MEBIBYTES = 2048;

export const weights: Row = (sized) =>
  withFarm(async (farm) => {
    const mebibytes = sized(MEBIBYTES);
    const file = join(farm.folder, 'm.bin');
    const folder = join(farm.folder, 'cache');
    await repeated(mebibytes, () => appendFile(file, randomBytes(1024 ** 2)));
    await farm.succeed('up', '--no-node');
    const url = farm.addresses.api;
    const user = new UserClient({ url, token: farm.settings.token });
    const pushed = await pushWeights(user, file, 'm', quietly);
    const token = await user.enrol({ name: 'n', roles: ['run'] });
    // A node gets only the weights that it needs, such as those of its next model.
    await farm.sql('UPDATE "Node" SET upcoming = $1', [{ engine: 'llama', id: 'm', weights: pushed }]);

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
    const intoCache = async (): Promise<Fetched> => {
      const job = JSON.stringify({ url, token, folder, pushed } satisfies Fetch);
      const { stdout } = await exec(process.execPath, [builtFile('bench/src/fetch-weights-main.js'), job]);
      return JSON.parse(stdout) as Fetched;
    };
    const afresh = async <T>(measure: () => Promise<T>): Promise<T> => {
      await Promise.all([rm(file, { force: true }), removeFolder(folder)]);
      await syncFileSystem(farm.folder);
      return measure();
    };
    const runs = await repeated(sized(3), async () => ({
      ...(await afresh(intoCache)),
      plainMs: await afresh(() => msOf(plainly)),
    }));
    const memory = runs.map(({ addedMegabytes }) => addedMegabytes);
    return [
      {
        what: `${mebibytes} MiB of weights to a node's cache, verified, against a plain GET and then a checksum`,
        ...summariseSamples(runs.map(({ ms, plainMs }) => ms / plainMs)),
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
