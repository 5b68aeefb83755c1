import { z } from 'zod';

export const artifactRefSchema = z.object({
  name: z.string(),
  sha256: z.string(),
  bytes: z.number(),
  /** It is stored encrypted. */
  sealed: z.boolean(),
});
export type ArtifactRef = z.output<typeof artifactRefSchema>;

/** In a check's folder of artifacts. It holds `ReportedTests`. */
export const REPORTED_TESTS_FILE = 'tests.json';

/** The names of an attempt's evidence. */
export const ARTIFACT = {
  wire: 'wire.jsonl',
  workspace: 'workspace.tar.gz',
  /** These two stand in for the workspace where the repository is large. */
  changedFiles: 'changed-files.tar.gz',
  deletedFiles: 'deleted-files.json',
  changes: 'changes.json',
  git: 'git.json',
  commands: 'commands.json',
  diff: 'diff.patch',
  stdout: 'stdout.log',
  stderr: 'stderr.log',
  engineLog: 'engine.log',
  loadLog: 'engine-load.log',
  telemetry: 'telemetry.jsonl',
  settings: 'settings.json',
  rounds: 'rounds.json',
  overlap: 'overlap.json',
  closing: 'closing.txt',
  network: 'network.jsonl',
  downloads: 'downloads.tar.gz',
  verdict: 'rewards.json',
  /** These two let a Harbor task's verifier run again. */
  container: 'container.json',
  containerFiles: 'container.tar.gz',
  prediction: 'prediction.diff',
  /** Made by a grading. It lies in a folder, like all that may quote hidden tests. */
  tests: 'checks/tests.json',
} as const;
