import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { StepVerdict, Verdict } from '#libs/core/protocol';
import type { Provider } from '#libs/tasks/provision';
import { type Layout, SandboxError } from '#libs/sandbox';
import { withScratchFolder, makeStateFolder } from '#libs/host/system';
import { type Task, TaskUnavailableError } from '#libs/tasks/task';
import { overlay, subtree, type Tree } from '#libs/host/tree';
import { Environment, ROOT } from './environment.js';
import type { PlaceOrder } from './places.js';
import { allowsNextStep, failure, type Reading, readRewards, verdictOf } from './rewards.js';
import type { HarborEnvironment, HarborSpec, HarborStep } from './spec.js';

const VERIFIER_MEMORY_BYTES = 4 * 1024 ** 3;
const MAX_REWARD_BYTES = 1024 ** 2;
const VERIFY = '/tests/test.sh >/logs/verifier/test-stdout.txt 2>&1; cat /logs/verifier/test-stdout.txt';

export interface TrialOptions extends Pick<Layout, 'readOnly'> {
  provider: Provider;
  task: Task;
  inImage: boolean;
  /** For its own use, and the caller's to remove. */
  folder: string;
  memoryBytes: number;
  /** Where to keep a log of this name. */
  logFile: (name: string) => string;
  signal?: AbortSignal;
}

/** Takes a Harbor task through its steps as Harbor does. The caller runs the agent between `enter` and `verify`. */
export class HarborTrial {
  private constructor(
    readonly spec: HarborSpec,
    readonly environment: Environment,
    private readonly options: TrialOptions,
    private readonly steps: StepVerdict[] = [],
  ) {}

  static async open(options: TrialOptions): Promise<HarborTrial> {
    const spec = options.task.details as HarborSpec;
    await makeStateFolder(options.folder);
    const environment = await openEnvironment(
      options,
      spec.environment,
      join(options.folder, 'agent'),
      options,
    ).catch((error: unknown) => {
      throw error instanceof SandboxError ? new TaskUnavailableError(error.message) : error;
    });
    const unhealthy = await environment.awaitHealth(spec.environment.healthcheck);
    if (!unhealthy) return new HarborTrial(spec, environment, options);
    await environment.place.close();
    throw new TaskUnavailableError(unhealthy);
  }

  /** As it was when its changes were saved, after these steps. A SandboxError says why it cannot be had. */
  static async rebuild(options: TrialOptions, changes: string, steps: StepVerdict[]): Promise<HarborTrial> {
    const spec = options.task.details as HarborSpec;
    await makeStateFolder(options.folder);
    const scratch = join(options.folder, 'agent');
    const environment = await openEnvironment(options, spec.environment, scratch, { changes });
    return new HarborTrial(spec, environment, options, [...steps]);
  }

  get verdict(): Omit<Verdict, 'isTaskBroken'> {
    return verdictOf(this.spec, this.steps);
  }

  get solutionEnv(): Record<string, string> {
    return { DEBIAN_FRONTEND: 'noninteractive', ...this.spec.solutionEnv };
  }

  /** Readies a step. False if that failed, which ends the trial. */
  async enter(step: HarborStep, withSolution: boolean): Promise<boolean> {
    const { environment } = this;
    const { user, hosts } = step.agent;
    const ready = async (): Promise<Reading | null> => {
      if (this.steps.length > 0) await environment.empty('/logs/agent');
      const files = step.prefix ? this.part(`${step.prefix}workdir`) : new Map();
      if (files.size > 0) await environment.put(files, environment.place.workdir);
      if (files.has('setup.sh')) await environment.chore('bash ./setup.sh', { user, hosts });
      const unhealthy = await environment.awaitHealth(step.healthcheck, user);
      if (unhealthy) return failure('HealthcheckError', unhealthy);
      const solution = this.part(`${step.prefix}solution`);
      if (withSolution)
        await this.putScripts(environment, solution.size > 0 ? solution : this.part('solution'), '/solution');
      return null;
    };
    const failed = await ready().catch(asFailure);
    if (failed) this.steps.push({ name: step.name, ...failed });
    return !failed;
  }

  /** Runs a step's verifier. False if no step may follow. */
  async verify(step: HarborStep): Promise<boolean> {
    const { environment } = this;
    const isLast = step === this.spec.steps.at(-1);
    const judge = async (): Promise<Reading> => {
      for (const { command, user, timeout_sec: seconds } of step.collect)
        await environment.script(command, { user, wallMs: 1000 * seconds });
      if (step.verifier.environment) return this.verifyApart(step, step.verifier.environment);
      const reading = await this.runVerifier(step, environment);
      if (!isLast) await environment.empty('/tests', '/logs/verifier');
      return reading;
    };
    const reading = await judge().catch(asFailure);
    this.steps.push({ name: step.name, ...reading });
    return !isLast && allowsNextStep(step, reading);
  }

  close(): Promise<void> {
    return this.environment.place.close();
  }

  private part(folder: string): Tree {
    return subtree(this.options.task.files, folder);
  }

  private async putScripts(environment: Environment, files: Tree, folder: string): Promise<void> {
    const executable = [...files].map(
      ([path, entry]) =>
        [path, /^(test|solve)\.sh$/.test(path) ? { ...entry, executable: true } : entry] as const,
    );
    await environment.empty(folder);
    await environment.put(new Map(executable), folder);
  }

  private verifyApart(step: HarborStep, definition: HarborEnvironment): Promise<Reading> {
    return withScratchFolder(this.options.folder, async (scratch) => {
      const apart = await openEnvironment(this.options, definition, join(scratch, 'verifier'), {});
      try {
        for (const [index, { source, exclude }] of step.artifacts.entries()) {
          const inside = this.environment.resolve(source);
          const copy = join(scratch, `artifact-${index}`);
          if (await this.environment.place.copyOut(inside, copy)) await apart.replace(copy, inside, exclude);
        }
        return await this.runVerifier(step, apart);
      } finally {
        await apart.place.close();
      }
    });
  }

  private async runVerifier(
    { name, prefix, verifier }: HarborStep,
    environment: Environment,
  ): Promise<Reading> {
    const { inImage, folder, logFile, signal } = this.options;
    // Otherwise a reward that the agent wrote itself could stand.
    await environment.chore(
      'rm -rf /logs/verifier/reward.* /logs/verifier/test-stdout.txt; mkdir -p /logs/verifier; chmod 777 /logs/verifier',
      { user: ROOT },
    );
    if (verifier.isBundled && inImage) await environment.script('chmod +x /tests/test.sh', { user: ROOT });
    else
      await this.putScripts(environment, overlay(this.part('tests'), this.part(`${prefix}tests`)), '/tests');
    const stdoutFile = logFile(name === null ? 'verifier.log' : `verifier-${this.steps.length + 1}.log`);
    const { stoppedBy } = await environment.script(VERIFY, {
      ...verifier,
      wallMs: verifier.timeoutMs,
      signal,
      stdoutFile,
    });
    if (stoppedBy) return failure('VerifierTimeoutError', `The verifier reached its ${stoppedBy} limit.`);
    return withScratchFolder(folder, async (scratch) => {
      const texts: Parameters<typeof readRewards>[0] = {};
      for (const file of ['reward.json', 'reward.txt'] as const) {
        const copy = join(scratch, file);
        const stats = (await environment.place.copyOut(`/logs/verifier/${file}`, copy))
          ? await lstat(copy)
          : null;
        if (stats)
          texts[file] = stats.isFile() && stats.size <= MAX_REWARD_BYTES ? await readFile(copy, 'utf8') : '?';
      }
      return readRewards(texts);
    });
  }
}

function asFailure(error: unknown): Reading {
  if (error instanceof SandboxError || error instanceof TaskUnavailableError)
    return failure('EnvironmentError', error.message);
  throw error;
}

function openEnvironment(
  options: TrialOptions,
  environment: HarborEnvironment,
  scratch: string,
  { readOnly, changes }: Pick<PlaceOrder, 'readOnly' | 'changes'>,
): Promise<Environment> {
  const { provider, inImage, task } = options;
  const paths = (task.details as HarborSpec).steps.flatMap(({ artifacts }) =>
    artifacts.map(({ source }) => source),
  );
  const memoryBytes = Math.max(options.memoryBytes, environment.memoryBytes, VERIFIER_MEMORY_BYTES);
  const order = { environment, taskFiles: task.files, scratch, readOnly, memoryBytes, paths, changes };
  return Environment.open(provider, inImage, order, options.logFile('network.jsonl'));
}
