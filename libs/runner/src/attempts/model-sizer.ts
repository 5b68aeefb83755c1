import { join } from 'node:path';
import { z } from 'zod';
import { type Fit, type FitPart, type FitQuery, fitWithoutEstimate, type Offload } from '#libs/core/protocol';
import { allowsSpill, type ArmModel, type EngineSpec, hashOf, type NodeSpec } from '#libs/core/spec';
import {
  findOwnModel,
  isSized,
  readMemoryOptions,
  refuseOverlap,
  runsHere,
  takesWeights,
} from '#libs/engines/drivers';
import {
  judgeFit,
  type MeasuredLoad,
  openLocalFiles,
  openStoredFiles,
  type Room,
  ShapeCache,
  type SizedModel,
  type WeightsFile,
} from '#libs/engines/memory';
import { stampFile, type WeightsSource } from '#libs/engines/weights';
import { type Logger, messageOf, readJson, writeJsonDurably } from '#libs/host/system';

const LOADS_KEPT = 500;

const loadsSchema = z.array(z.object({ key: z.string(), context: z.number(), bytes: z.number() }));

export interface SizerOptions {
  node: NodeSpec;
  folder: string;
  farm: WeightsSource;
  log: Logger;
  /** Null if the memory is not known. */
  findRoom: (engine: string) => Room | null;
}

/** A model's weights, by a key that changes when they do. */
interface Located {
  key: string;
  open: () => Promise<WeightsFile[]>;
}

function argsOf(engine: EngineSpec): string[] {
  return engine.kind === 'llama.cpp' ? engine.args : [];
}

/** Says whether this node has a model, and the memory for it. It reads headers, and loads nothing. */
export class ModelSizer {
  private readonly shapes = new ShapeCache();

  constructor(private readonly options: SizerOptions) {}

  /** Never throws: where there is no estimate, a load decides. */
  fit(query: FitQuery): Promise<Fit> {
    return this.judge(query).catch((error: unknown) => fitWithoutEstimate('UNKNOWN', `${messageOf(error)}.`));
  }

  /** Corrects later estimates of these weights, by a load that was wholly on the GPU or wholly off it. */
  async recordLoad(part: ArmModel, context: number | null, offload: Offload | null): Promise<void> {
    // The two models' memory is reported as one.
    if (part.auxiliary) return;
    const engine = this.engineOf(part);
    const room = this.options.findRoom(part.engine);
    const [share, bytes] = room?.gpus ? [1, offload?.gpuBytes] : [0, offload?.hostBytes];
    if (
      !engine ||
      !isSized(engine) ||
      !context ||
      !bytes ||
      offload?.source !== 'engine' ||
      offload.gpuShare !== share
    )
      return;
    const found = await this.locate(engine, part).catch(() => null);
    if (!found || 'missing' in found) return;
    const key = this.keyOfLoad(engine, part, found);
    const others = (await this.readLoads()).filter((load) => load.key !== key);
    const loads = [...others, { key, context, bytes }].slice(-LOADS_KEPT);
    // The model is loaded, and its trials must not wait for this file.
    await writeJsonDurably(this.loadsFile, loads).catch((error: unknown) =>
      this.options.log.warn(`Could not keep the memory of a load: ${messageOf(error)}`),
    );
  }

  private async judge(query: FitQuery): Promise<Fit> {
    const models: (SizedModel | null)[] = [];
    for (const part of query) {
      const engine = this.engineOf(part);
      if (!engine) return fitWithoutEstimate('MISSING', `It has no engine "${part.engine}".`);
      const found = part.shape && takesWeights(engine) ? null : await this.locate(engine, part);
      if (found && 'missing' in found) return fitWithoutEstimate('MISSING', `${found.missing}.`);
      models.push(isSized(engine) ? await this.size(engine, part, found) : null);
    }
    const [own, ...others] = models;
    const [first] = query;
    if (!own || !first) return fitWithoutEstimate('UNKNOWN', null);
    const spills = (part: FitPart): boolean => allowsSpill(part, argsOf(this.engineOf(part) as EngineSpec));
    const room = runsHere(this.engineOf(first) as EngineSpec) ? this.options.findRoom(first.engine) : null;
    if (!room || spills(first)) {
      const { trainedContext, takesTools } = own.shape;
      return { ...fitWithoutEstimate('UNKNOWN', null), trainedContext, takesTools };
    }
    const beside = others.flatMap((model, index) =>
      model && !spills(query[index + 1] as FitPart) ? model : [],
    );
    return judgeFit([own, ...beside], room);
  }

  private async size(engine: EngineSpec, part: FitPart, found: Located | null): Promise<SizedModel | null> {
    const shape = found ? await this.shapes.read(found.key, found.open) : part.shape;
    if (!shape) return null;
    const { slots, overlap } = this.options.node;
    const followsLlamaCpp = engine.kind === 'llama.cpp';
    const options = followsLlamaCpp
      ? readMemoryOptions([...engine.args, ...part.args], slots, process.env, overlap)
      : { ...readMemoryOptions([], slots), marginBytes: 0 };
    const key = found && this.keyOfLoad(engine, part, found);
    const load: MeasuredLoad | undefined = (await this.readLoads()).find((one) => one.key === key);
    // Ollama has templates of its own.
    const takesTools = followsLlamaCpp && !options.replacesTemplate ? shape.takesTools : null;
    const canOverlap = followsLlamaCpp && slots === 1 && refuseOverlap(engine, part) === null;
    return {
      shape: { ...shape, takesTools },
      context: part.context,
      options,
      followsLlamaCpp,
      load,
      overlap: canOverlap ? overlap : undefined,
    };
  }

  private async locate(
    engine: EngineSpec,
    { id, weights }: FitPart,
  ): Promise<Located | { missing: string } | null> {
    if (weights && takesWeights(engine))
      return { key: weights.hash, open: async () => openStoredFiles(weights, this.options.farm) };
    const own = await findOwnModel(engine, id);
    if (!own || 'missing' in own) return own;
    return {
      key: hashOf([own.gguf, (await stampFile(own.gguf))?.stamp]),
      open: () => openLocalFiles(own.gguf),
    };
  }

  private keyOfLoad(engine: EngineSpec, { args, build }: FitPart, { key }: Located): string {
    const { slots, overlap } = this.options.node;
    return hashOf([key, engine, args, build ?? null, slots * overlap]);
  }

  private engineOf({ engine }: FitPart): EngineSpec | undefined {
    const { engines } = this.options.node;
    return Object.hasOwn(engines, engine) ? engines[engine] : undefined;
  }

  private get loadsFile(): string {
    return join(this.options.folder, 'measured-loads.json');
  }

  /** A damaged file counts as empty, and the next load replaces it. */
  private async readLoads(): Promise<z.output<typeof loadsSchema>> {
    return (await readJson(this.loadsFile, loadsSchema).catch(() => null)) ?? [];
  }
}
