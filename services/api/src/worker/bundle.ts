import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { stringify } from 'safe-stable-stringify';
import type { ArtifactStore } from '#libs/store/artifacts';
import { jsonText } from '#libs/core/collections';
import type { ExperimentRecord, PreflightRecord } from '#libs/store/ledger';
import type { ArtifactRef, TrialResult } from '#libs/core/protocol';
import { renderMarkdown, type ReportData } from '#libs/reports/report';
import { summariseReviews } from '#libs/analysis/review';
import { hashWhileReading } from '#libs/host/system';
import { type AddFile, buildArchive } from './archive.js';

const BUNDLE_FORMAT = 1;

export interface BundleParts {
  experiment: ExperimentRecord;
  data: ReportData;
  csv: string;
  preflight: PreflightRecord[];
  trials: AsyncIterable<TrialResult>;
}

async function fill(
  addFile: AddFile,
  { experiment, data, csv, preflight, trials }: BundleParts,
  store: ArtifactStore,
): Promise<void> {
  const { id, name, state, specHash, createdAt, importedFrom, revision } = data;
  const sums = new Map<string, string>();
  const add = async (
    path: string,
    size: number,
    content: AsyncIterable<Buffer> | Buffer[],
  ): Promise<void> => {
    const hash = createHash('sha256');
    await addFile(path, size, hashWhileReading(content, hash));
    sums.set(path, hash.digest('hex'));
  };
  const addText = (path: string, text: string): Promise<void> =>
    add(path, Buffer.byteLength(text), [Buffer.from(text)]);
  const addArtifacts = async (artifacts: ArtifactRef[]): Promise<void> => {
    for (const artifact of artifacts) {
      const path = `artifacts/${artifact.sha256}`;
      if (!sums.has(path)) await add(path, artifact.bytes, store.open([artifact], artifact.name));
    }
  };

  const amendments = experiment.amendments.filter((amendment) => amendment.revision <= revision);
  const about = { format: BUNDLE_FORMAT, id, name, state, createdAt, importedFrom, revision, specHash };
  await addText('manifest.json', jsonText({ ...about, tasks: data.spec.tasks, amendments, preflight }));
  // These are the bytes that `specHash` is the hash of.
  await addText('spec.json', stringify(experiment.storedSpec));
  await addText('results.csv', csv);
  await addText('results.md', renderMarkdown(data));
  const review = summariseReviews(data);
  if (review) await addText('review.json', jsonText(review));
  await addArtifacts(preflight.flatMap(({ artifacts }) => artifacts));
  let number = 0;
  for await (const trial of trials) {
    await addText(`trials/${++number}.json`, jsonText(trial));
    const parts = trial.attempts.flatMap((attempt) =>
      [attempt, attempt.packet ?? [], attempt.reviews].flat(),
    );
    await addArtifacts(parts.flatMap(({ artifacts }) => artifacts));
  }
  await addText('SHA256SUMS', [...sums].map(([path, sum]) => `${sum}  ${path}\n`).join(''));
}

/** A .tar.gz, written as it is read. It breaks off at a missing or damaged artifact. */
export function buildBundle(parts: BundleParts, store: ArtifactStore): Readable {
  return buildArchive(parts.data.id, parts.data.createdAt, (add) => fill(add, parts, store));
}
