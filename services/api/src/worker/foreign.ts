// An experiment in the forms that other harnesses read.

import { createReadStream } from 'node:fs';
import { appendFile, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { ArtifactStore } from '#libs/store/artifacts';
import { readTranscript } from '#libs/engines/gateway';
import { HarborJob, predictionSetOf } from '#libs/reports/interop';
import type { ExperimentView } from '#libs/store/ledger';
import { ARTIFACT, type TrialResult } from '#libs/core/protocol';
import { listExportFormats, recordWriter, type ReportData } from '#libs/reports/report';
import { capabilitiesOf, InputError } from '#libs/core/spec';
import { withTemporaryFolder } from '#libs/host/system';
import { parseObject, textOf } from '#libs/analysis/wire';
import { addTexts, buildArchive } from './archive.js';

export function buildHarborJob(
  data: ReportData,
  trials: AsyncIterable<TrialResult>,
  store: ArtifactStore,
): Readable {
  const rows = new Map(data.rows.map((row) => [row.id, row]));
  const recordOf = recordWriter(data);
  return buildArchive(data.id, data.createdAt, async (add) => {
    const job = new HarborJob(data);
    for await (const trial of trials) {
      const artifacts = trial.attempts.find(({ scored }) => scored)?.artifacts ?? [];
      const { turns } = await readTranscript(store.open(artifacts, ARTIFACT.wire));
      const prompt = textOf(parseObject(await text(store.open(artifacts, ARTIFACT.settings)))?.prompt);
      const row = rows.get(trial.id);
      await addTexts(
        add,
        job.filesOf(trial, artifacts.length > 0 ? { turns, prompt } : null, row && recordOf(row)),
      );
    }
    await addTexts(add, job.ownFiles());
  });
}

/** A file for each arm and repetition, with the trials that wait for the evaluator or have had its verdict. */
export function buildPredictions(
  experiment: ExperimentView,
  trials: AsyncIterable<TrialResult>,
  store: ArtifactStore,
): Readable {
  const { id, spec, createdAt } = experiment;
  if (!spec.tasks.some((task) => capabilitiesOf(task).gradedBy === 'evaluator'))
    throw InputError.of(
      id,
      `has no SWE-bench task. Its formats are ${listExportFormats(experiment).join(', ')}`,
    );
  return buildArchive(id, createdAt, (add) =>
    withTemporaryFolder(async (folder) => {
      for await (const trial of trials) {
        const attempt = trial.attempts.findLast(({ scored, grade, superseded }) =>
          trial.awaitsEvaluation ? !superseded : scored && grade,
        );
        if (!attempt?.artifacts.some(({ name }) => name === ARTIFACT.prediction)) continue;
        const set = predictionSetOf(trial);
        const patch = await text(store.open(attempt.artifacts, ARTIFACT.prediction));
        await appendFile(
          join(folder, `${set}.jsonl`),
          `${JSON.stringify({ instance_id: trial.task, model_name_or_path: set, model_patch: patch })}\n`,
        );
      }
      for (const name of await readdir(folder))
        await add(name, (await stat(join(folder, name))).size, createReadStream(join(folder, name)));
    }),
  );
}
