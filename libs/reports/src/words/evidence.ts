import { ARTIFACT, type FileWrite } from '#libs/core/protocol';

/** The turn that a finding's evidence cites, if it cites one. */
export function readEvidenceTurn(evidence: string): number | null {
  const [artifact, number] = evidence.split(', exchange ');
  return artifact === ARTIFACT.wire && number ? Number(number) : null;
}

/** A call names a file from the root, from the workspace, from a folder in it, or by a pattern. */
function mayName(written: string, path: string): boolean {
  const [start = '', end] = written.split(/\*(?!.*\*)/);
  if (end === undefined)
    return `/${written}`.endsWith(`/${path}`) || (!written.startsWith('/') && path.endsWith(`/${written}`));
  const folder = start.replace(/\*.*/, '').split('/').at(-2);
  return path.endsWith(end) && (!folder || `/${path}`.includes(`/${folder}/`));
}

/** The last turn with a call that names this path of the workspace as one to write. */
export function findLastWrite(path: string, writes: FileWrite[]): number | null {
  return writes.findLast((write) => mayName(write.path, path))?.turn ?? null;
}
