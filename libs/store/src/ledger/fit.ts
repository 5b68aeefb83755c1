import { group } from 'd3-array';
import { buildFitQuery, type Fit, type FitJob, FITS_AT_ONCE, type ModelRef } from '#libs/core/protocol';
import { resolveModel } from '#libs/core/spec';
import { canServe } from '#libs/scheduling/placement';
import { listModelWork } from '#libs/scheduling/steps';
import { type Ledger, withQueue } from './database.js';
import { type ExperimentRecord, getExperiment } from './experiments.js';
import type { NodeRecord } from './nodes.js';
import { recordPreflight } from './preflight.js';
import { excludeModel } from './queue.js';

/**
 * The models that the node has yet to size. It sizes all of an experiment's before it claims a block: under `like`,
 * a block of one model ties the other models to its hardware.
 */
export function findFitJob(node: NodeRecord, running: ExperimentRecord[], sized: ModelRef[]): FitJob | null {
  const { name, sizedEngines = [] } = node;
  const done = group(
    sized,
    ({ experimentId }) => experimentId,
    ({ model }) => model,
  );
  for (const experiment of sizedEngines.length > 0 ? running : []) {
    const { id: experimentId, spec } = experiment;
    const isDue = (model: string): boolean =>
      !done.get(experimentId)?.has(model) && sizedEngines.includes(resolveModel(spec, model, name).engine);
    if (!Object.keys(spec.models).some(isDue)) continue;
    const models = listModelWork(experiment)
      .filter((work) => isDue(work.model) && canServe(node, work))
      .slice(0, FITS_AT_ONCE)
      .map(({ model }) => ({ model, query: buildFitQuery(resolveModel(spec, model, name)) }));
    if (models.length > 0) return { experimentId, models };
  }
  return null;
}

/** False if a model is benched. One that is missing or doubtful is left to its load, which knows better. */
export function recordFits(
  ledger: Ledger,
  { experimentId, models }: FitJob,
  node: string,
  fits: Fit[],
): Promise<boolean> {
  return withQueue(ledger, async (db) => {
    const { spec } = await getExperiment(db, experimentId);
    let allFit = true;
    for (const [index, { model }] of models.entries()) {
      const fit = fits[index] as Fit;
      const cause = await recordPreflight(db, {
        experimentId,
        kind: 'MODEL',
        subject: model,
        place: node,
        problems:
          fit.verdict === 'TOO_LARGE' ? [{ fatal: true, message: `It does not fit. ${fit.reason}` }] : [],
        details: fit,
        policy: spec.preflight.context,
      });
      if (cause) await excludeModel(db, { experimentId, model }, node, cause);
      allFit &&= cause === null;
    }
    return allFit;
  });
}
