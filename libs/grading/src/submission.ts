import picomatch from 'picomatch';
import type { TaskSpec } from '#libs/spec';
import { changedPaths, compareTrees, filterTree, overlay, type Tree } from '#libs/tree';

/** Matches the paths that these globs name, and everything below them. */
export function matcherFor(patterns: string[]): (path: string) => boolean {
  const globs = patterns
    .map((pattern) => pattern.replace(/^\.(\/|$)|\/+$/g, '') || '**')
    .flatMap((pattern) => [pattern, `${pattern}/**`]);
  // `s` lets `*` match a line break, which a file name may hold.
  return picomatch(globs, { dot: true, flags: 's' });
}

export interface Submission {
  tree: Tree;
  /** Paths that the agent changed to no effect on grading. */
  ignored: string[];
}

/** The pristine repository, with the agent's changes to `submit` paths, and `protected` ones restored. */
export function assembleSubmission(spec: TaskSpec, repository: Tree, workspace: Tree): Submission {
  const [isSubmitted, isProtected] = [matcherFor(spec.submit), matcherFor(spec.protected)];
  const counts = (path: string): boolean => isSubmitted(path) && !isProtected(path);
  // The pristine files go on top, so that a link or file in place of their folder cannot displace them.
  const tree = overlay(
    filterTree(workspace, counts),
    filterTree(repository, (path) => !counts(path)),
  );
  return { tree, ignored: changedPaths(compareTrees(tree, workspace)) };
}

/** The agent's changes to one version of a repository, made to another. */
export function rebase(workspace: Tree, given: Tree, repository: Tree): Tree {
  const changed = new Set(changedPaths(compareTrees(given, workspace)));
  return overlay(
    filterTree(repository, (path) => !changed.has(path)),
    filterTree(workspace, (path) => changed.has(path)),
  );
}
