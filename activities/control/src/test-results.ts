import { text } from 'node:stream/consumers';
import type { ArtifactStore } from '#libs/store/artifacts';
import { ARTIFACT, type GradedAttempt, joinTestResults, testResultsSchema } from '#libs/core/protocol';

/** The grading with its results for each test, which the node sent as an artifact. */
export async function withTestResults(store: ArtifactStore, graded: GradedAttempt): Promise<GradedAttempt> {
  const json = await text(store.open(graded.artifacts, ARTIFACT.tests));
  return {
    ...graded,
    grading: joinTestResults(graded.grading, testResultsSchema.parse(JSON.parse(json || '[]'))),
  };
}
