import {
  type Answer,
  getExperiment,
  type Ledger,
  readStamp,
  storeAnswers,
  storePackedRows,
} from '#libs/store/ledger';
import { identifyQuestion, KEPT_QUESTIONS } from '../results/kept-questions.js';

type Ask = (name: (typeof KEPT_QUESTIONS)[number]['name'], job: object) => Promise<unknown>;

/** Packs an experiment's rows and, if it has finished, keeps its answers. `ask` is what answers any other question. */
export async function keepExperiment(ledger: Ledger, id: string, ask: Ask): Promise<void> {
  // The stamp first, so that it is never newer than its answers.
  const stamp = await readStamp(ledger, await getExperiment(ledger, id));
  const experiment = await getExperiment(ledger, id);
  const { revision, registeredRevision, finished } = experiment;
  // A decision also shows its outcome as registered.
  await storePackedRows(ledger, id, [revision, Math.min(revision, registeredRevision)]);
  if (!finished || stamp === null) return;
  const answers: Answer[] = [];
  for (const readOnly of [false, true]) {
    for (const { name, query, selection } of KEPT_QUESTIONS) {
      const job = { id, readOnly, query: { ...query, revision }, selection };
      answers.push({ question: identifyQuestion({ name, ...job }), content: await ask(name, job) });
    }
  }
  await ledger.$transaction((db) => storeAnswers(db, experiment, stamp, answers));
}
