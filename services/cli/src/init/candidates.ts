// What `init` can learn of a model without loading it.

import type { MemoryNeed, ModelShape } from '#libs/core/protocol';
import { engineSchema, type EngineSpec, parseValue } from '#libs/core/spec';
import { askServedModel, findOwnModel, type FoundEngine, readMemoryOptions } from '#libs/engines/drivers';
import { judgeFit, openLocalFiles, readModelShape, type Room } from '#libs/engines/memory';
import { messageOf } from '#libs/host/system';

/** Room for an agent's own prompt and a real task, and little enough for a 24 GB card. */
export const FIRST_CONTEXT = 32_768;
/** No agent does any work with less. */
const SMALLEST_CONTEXT = 4096;
/** What is free on a GPU changes with the desktop's use. */
const SPARE_SHARE = 0.05;

export interface Candidate {
  engine: string;
  id: string;
  context: number;
  /** Why the context is less than the usual one. */
  shortBecause: string | null;
  /** The largest `overlap` that the memory allows at this context. Absent if that is not known, or its engine has none. */
  largestOverlap?: number | undefined;
  /** Null if it is not known. */
  takesTools: boolean | null;
  /** Why it cannot be in a first experiment. */
  unfit: string | null;
}

interface Facts {
  shape?: ModelShape;
  /** As trained, or as its server is set. */
  context: number | null;
  takesTools: boolean | null;
  isEncoder: boolean;
  refusesOverlap?: boolean;
}

function findNeed(shape: ModelShape, room: Room, context?: number): MemoryNeed | null {
  const model = {
    shape,
    context,
    overlap: 1,
    options: readMemoryOptions([], 1),
    followsLlamaCpp: true,
    load: undefined,
  };
  const spared = { ...room, freeBytes: room.freeBytes * (1 - SPARE_SHARE) };
  return judgeFit([model], spared).memory;
}

export function judgeCandidate(engine: string, id: string, facts: Facts, room: Room | null): Candidate {
  const fitting = facts.shape && room ? (findNeed(facts.shape, room)?.largestContext ?? 0) : Infinity;
  const allowed = facts.context ?? Infinity;
  const context = Math.min(FIRST_CONTEXT, fitting, allowed);
  const need = facts.shape && room && !facts.refusesOverlap ? findNeed(facts.shape, room, context) : null;
  const memory = room?.gpus ? "the GPU's memory" : "this machine's memory";
  const limit = context === allowed ? 'it has no more' : `more does not fit ${memory}`;
  const tooSmall = context === allowed ? `its context is only ${context}` : `it does not fit ${memory}`;
  return {
    engine,
    id,
    context,
    shortBecause: context < FIRST_CONTEXT ? limit : null,
    largestOverlap: need?.largestOverlap ?? undefined,
    takesTools: facts.takesTools,
    unfit: facts.isEncoder ? 'it is no chat model' : context < SMALLEST_CONTEXT ? tooSmall : null,
  };
}

export function factsOfShape(shape: ModelShape): Facts {
  return { shape, context: shape.trainedContext, takesTools: shape.takesTools, isEncoder: shape.isEncoder };
}

async function readFacts(engine: EngineSpec, id: string): Promise<Facts> {
  const own = await findOwnModel(engine, id);
  if (own && 'missing' in own) throw new Error(own.missing);
  if (!own) return { ...(await askServedModel(engine, id)), isEncoder: /embed|rerank/i.test(id) };
  const facts = {
    ...factsOfShape(await readModelShape(await openLocalFiles(own.gguf))),
    refusesOverlap: engine.kind !== 'llama.cpp',
  };
  return own.takesTools === undefined ? facts : { ...facts, takesTools: own.takesTools };
}

export async function examine(
  { name, engine }: FoundEngine,
  id: string,
  room: Room | null,
): Promise<Candidate> {
  try {
    return judgeCandidate(name, id, await readFacts(parseValue(engineSchema, engine, name), id), room);
  } catch (error) {
    return { engine: name, id, context: 0, shortBecause: null, takesTools: null, unfit: messageOf(error) };
  }
}
