import { probeEngine, type RunningEngine, startEngine } from '#libs/engines';
import type { Presence } from '#libs/protocol';
import { type EngineSpec, type ModelSpec, type NodeSpec, warmKeyOf } from '#libs/spec';
import { type Logger, messageOf, withDeadline } from '#libs/system';

export class ModelLoadError extends Error {
  override readonly name = 'ModelLoadError';
}

export interface WarmEngine {
  key: string;
  modelId: string;
  spec: EngineSpec;
  running: RunningEngine;
}

/** Keeps one model warm. The caller sees to it that no attempt is running when the model changes. */
export class EngineKeeper {
  private current: WarmEngine | null = null;
  private faulted = false;

  constructor(
    private readonly node: NodeSpec,
    private readonly folder: string,
    private readonly log: Logger,
  ) {}

  get warm(): Presence['warm'] {
    const { current } = this;
    return current && !this.faulted && !current.running.died.aborted
      ? { key: current.key, id: current.modelId }
      : null;
  }

  isWarm(model: ModelSpec): boolean {
    return this.warm?.key === warmKeyOf(model);
  }

  specOf({ engine }: ModelSpec): EngineSpec | undefined {
    return Object.hasOwn(this.node.engines, engine) ? this.node.engines[engine] : undefined;
  }

  /** The engine is restarted before its next use. */
  markFaulted(): void {
    this.faulted = true;
  }

  /** Loads the model unless it is warm. Throws a ModelLoadError that says why it could not. */
  async ensure(model: ModelSpec, signal: AbortSignal): Promise<WarmEngine> {
    if (this.current && this.isWarm(model)) return this.current;
    await this.stop();
    this.log.info({ engine: model.engine, model: model.id }, 'Loading a model');
    try {
      this.current = await this.load(model, signal);
      return this.current;
    } catch (error) {
      throw new ModelLoadError(`Engine "${model.engine}" could not load ${model.id}: ${messageOf(error)}`);
    }
  }

  async stop(): Promise<void> {
    const running = this.current?.running;
    this.current = null;
    this.faulted = false;
    await running?.stop();
  }

  private async load(model: ModelSpec, stopping: AbortSignal): Promise<WarmEngine> {
    const spec = this.specOf(model);
    if (!spec) throw new Error(`node ${this.node.name} has no such engine`);
    return withDeadline(spec.loadTimeout, stopping, async (signal) => {
      const host = { folder: this.folder, slots: this.node.slots, env: this.engineEnvironment(), signal };
      const running = await startEngine(spec, model, host);
      // Some servers load the weights only on the first request, which must not be an agent's.
      const problem =
        running.context !== null && model.context !== undefined && running.context < model.context
          ? `it gives each slot a context of ${running.context} tokens, not the declared ${model.context}`
          : await probeEngine(running, model.id, signal);
      if (problem === null) return { key: warmKeyOf(model), modelId: model.id, spec, running };
      await running.stop();
      throw new Error(problem);
    });
  }

  private engineEnvironment(): NodeJS.ProcessEnv {
    const keys = Object.values(this.node.engines).map(
      (engine) => engine.kind === 'openai' && engine.apiKeyEnv,
    );
    return Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !name.startsWith('TRIALFARM_') && !keys.includes(name)),
    );
  }
}
