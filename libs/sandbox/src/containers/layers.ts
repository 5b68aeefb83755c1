import { existsSync } from 'node:fs';
import { type DiskUse, joinStores, type Store, storeOf } from '../disk/store.js';
import type { ContainerEngine } from './engine.js';

/** From the engine's `inspect`. */
export interface Inspected {
  Id: string;
  State: { Pid: number; StartedAt: string };
  GraphDriver?: { Data?: { UpperDir?: string } | null };
  Mounts?: { Type: string; Source: string; Destination: string }[];
}

/** Docker's daemon keeps its layers from us, and gives only the sum of their files' lengths. */
function reportedStore(engine: ContainerEngine, id: string): Store {
  return {
    paths: [],
    async measure(): Promise<DiskUse> {
      const said = await engine
        .call(['container', 'inspect', '--size', '--format', '{{.SizeRw}}', id])
        .catch(() => '');
      return { bytes: Number(said) || 0, files: 0 };
    },
    trim: async () => 0,
  };
}

/** A container's own layer, its image's volumes, and these folders of the host. */
export function storeOfContainer(engine: ContainerEngine, inspected: Inspected, folders: string[]): Store {
  const { Id, State, GraphDriver, Mounts = [] } = inspected;
  const layer = GraphDriver?.Data?.UpperDir ?? '';
  const volumes = Mounts.filter(({ Type }) => Type === 'volume').map(({ Source }) => Source);
  const paths = [...folders, ...volumes.filter(existsSync)];
  // The files of a container's other users are ours only in Podman's user namespace.
  const reader = engine.rootless && engine.name !== 'docker' ? [engine.program, 'unshare'] : [];
  // An overlay holds on to a file that is removed from under it.
  if (existsSync(layer))
    return storeOf([...paths, layer], { reader, removeAt: [...paths, `/proc/${State.Pid}/root/`] });
  return joinStores([...(paths.length > 0 ? [storeOf(paths, { reader })] : []), reportedStore(engine, Id)]);
}
