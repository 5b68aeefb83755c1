/** Something that starts with the machine. */
export interface Unit {
  /** Such as `trialfarm-node-rtx3090`. */
  name: string;
  description: string;
  /** With absolute paths: the unit does not start in the current folder. */
  argv: string[];
  /** Null if `argv` stays in the foreground. Otherwise `argv` returns, and this ends its daemons. */
  stopArgv: string[] | null;
  env: Record<string, string>;
}

/** systemd or launchd. Root's units belong to the system, and anyone else's to that user. */
export interface ServiceManager {
  extension: string;
  folder(): string;
  render(unit: Unit): string;
  /** The commands that switch the unit on. */
  next(file: string): string[][];
}

export const RESTART_PAUSE_SECONDS = 10;
export const STOP_TIMEOUT_SECONDS = 90;
