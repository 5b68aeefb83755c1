// What the node and the program inside a sandbox agree on. An archive of changes is a .tar.gz: first REMOVED, and then
// each changed path under FILES.

/** A JSON list of the paths to clear. A folder that is saved whole is among them. */
export const REMOVED = 'removed.json';
export const FILES = 'root';
/** The processes whose command line holds this are the farm's own. */
export const RELAY_FOLDER = '/opt/relay';
export const PROGRAM = `${RELAY_FOLDER}/changes.cjs`;
export const CHANGES_MS = 1_800_000;

export interface ChangeLimits {
  maxFiles: number;
  maxBytes: number;
}

export interface SaveOrder extends ChangeLimits {
  action: 'save';
  /** These are saved whole. */
  folders: string[];
  /** For a container, whose engine's `diff` then comes on standard input. */
  startedMs: number | null;
}

/** `settle` returns once a container's state is only its files. */
export type Order = SaveOrder | { action: 'settle' } | { action: 'restore' };
