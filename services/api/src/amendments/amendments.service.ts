import { Injectable } from '@nestjs/common';
import {
  amendExperiment,
  type AmendmentRecord,
  type AmendmentRequest,
  type Move,
  listMoves,
} from '#libs/store/ledger';
import { InputError, Problems, type ResolvedTask, withChanges } from '#libs/core/spec';
import { ExperimentsService } from '../experiments/experiments.service.js';
import { checkUploads } from '../experiments/references.js';
import { Backends } from '../backends.js';
import { TasksService } from '../tasks/tasks.service.js';
import { chooseHubOptions } from '../weights/hub-access.js';
import { HubModelsService } from '../weights/hub-models.service.js';
import { PLANNED_IN_WORKER_FROM_TRIALS, WorkerThread } from '../worker-thread.js';

@Injectable()
export class AmendmentsService {
  constructor(
    private readonly backends: Backends,
    private readonly experiments: ExperimentsService,
    private readonly tasks: TasksService,
    private readonly hubModels: HubModelsService,
    private readonly worker: WorkerThread,
  ) {}

  async amend(id: string, request: AmendmentRequest): Promise<AmendmentRecord> {
    const { ledger, store, dispatcher } = this.backends;
    const experiment = await this.experiments.get(id, false);
    if (request.kind === 'RERUN') {
      const problems = new Problems();
      await checkUploads(withChanges(experiment.spec, request.changes), store, problems);
      problems.orThrow(request);
      if (request.changes !== undefined)
        await this.hubModels.require(withChanges(experiment.spec, request.changes), () =>
          chooseHubOptions(null),
        );
    }
    const amendment =
      experiment.planned < PLANNED_IN_WORKER_FROM_TRIALS
        ? await amendExperiment(ledger, experiment.id, request)
        : await this.worker.run('amend', { id: experiment.id, request });
    const { rerunId } = amendment.details;
    if (rerunId) this.backends.hint(dispatcher.wakeExperiment(rerunId));
    if (rerunId && experiment.spec.review) this.backends.hint(dispatcher.wakeReview(rerunId));
    this.backends.hint(dispatcher.wakeRegrade(id));
    return amendment;
  }

  async regrade(id: string, reason: string, references: string[]): Promise<AmendmentRecord> {
    const tasks: ResolvedTask[] = [];
    for (const reference of references) {
      const found = reference.includes('\0') ? [] : await this.tasks.resolve(reference);
      if (found.length === 0) throw InputError.of(reference, 'no such task has been pushed');
      tasks.push(...found);
    }
    return this.amend(id, { kind: 'REGRADE', reason, tasks });
  }

  async moved(amendment: AmendmentRecord): Promise<Move[]> {
    return amendment.finished ? listMoves(this.backends.ledger, amendment) : [];
  }
}
