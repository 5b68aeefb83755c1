import { text } from 'node:stream/consumers';
import { z } from 'zod';
import {
  type ArtifactStore,
  expectDamage,
  isKeptInParts,
  saveTranscript,
  splitTranscript,
  transcriptKey,
} from '#libs/store/artifacts';
import { listFileWrites, audit, auditWire, measure, type WireEvidence, withhold } from '#libs/analysis/audit';
import { readTranscript } from '#libs/engines/gateway';
import {
  type AttemptRecord,
  findAttempt,
  findKeyLines,
  isWithheld,
  readLatestGrading,
  type Ledger,
} from '#libs/store/ledger';
import {
  type Analysis,
  ARTIFACT,
  type ArtifactRef,
  type AttemptEnd,
  attemptFactsSchema,
  changesSchema,
  type Finding,
  gitStateSchema,
  type Grading,
  type Opinion,
  overlapRecordSchema,
  roundSchema,
  type ServedSettings,
  servedSettingsSchema,
} from '#libs/core/protocol';
import { capabilitiesOf, hashOf } from '#libs/core/spec';
import {
  mainThread,
  parseObject,
  textOf,
  listToolUses,
  toReadableTurns,
  type Turn,
} from '#libs/analysis/wire';
import { countMatches } from './counters.js';
import { judgeReview } from './reviews.js';

const UNGRADED: AttemptEnd['ending'][] = ['ENGINE_FAULT', 'GUARD_STOP', 'INTERRUPTED', 'CANCELLED'];
/** For a record that names none. Only an image or a Harbor task could move it. */
const DEFAULT_WORKDIR = '/work';
const NOT_SERVED: ServedSettings = { context: null, charsPerToken: null, remote: false, fingerprint: {} };

type Ended = AttemptRecord & { end: NonNullable<AttemptRecord['end']> };
type Wire = WireEvidence & { served: ServedSettings };

/** Runs the audits and measurements over an attempt's stored evidence. */
export class AttemptAnalyser {
  constructor(
    private readonly ledger: Ledger,
    private readonly store: ArtifactStore,
  ) {}

  /** For an attempt that has just been delivered. Null if grading will follow, or if its record is damaged. */
  async ifUngraded(attemptId: string, evidence: ArtifactRef[]): Promise<Analysis | null> {
    const attempt = { ...(await this.ended(attemptId)), evidence };
    if (!attempt.superseded && !UNGRADED.includes(attempt.end.ending)) return null;
    const wire = await this.wireOf(attempt).catch(expectDamage);
    if (wire instanceof Error) return null;
    return this.analysisOf(attempt, wire, auditWire(wire, attempt.spec.findings));
  }

  /** With no grading given, the latest one stands. */
  async graded(attemptId: string, grading: Grading | null): Promise<Analysis> {
    const attempt = await this.ended(attemptId);
    const { order, task, end, spec } = attempt;
    const wire = await this.wireOf(attempt);
    const evidence = {
      ...wire,
      agent: order.agent,
      prompt: attempt.promptOf((concealed) => this.store.vault.reveal(concealed)),
      asks: task.asks,
      end,
      changes: changesSchema.parse(await this.readJson(attempt, ARTIFACT.changes)),
      git: gitStateSchema.nullable().parse(await this.readJson(attempt, ARTIFACT.git)),
      grading: grading ?? (await readLatestGrading(this.ledger, attemptId)),
      rounds: z.array(roundSchema).parse((await this.readJson(attempt, ARTIFACT.rounds)) ?? []),
      keyLines: new Set(await findKeyLines(this.ledger, task.hash)),
    };
    return this.analysisOf(attempt, wire, audit(evidence, spec.findings));
  }

  async review(attemptId: string): Promise<Opinion> {
    const attempt = await this.ended(attemptId);
    const wire = await this.wireOf(attempt);
    return judgeReview(this.ledger, this.store, attempt, { ...wire, findings: auditWire(wire) });
  }

  private async ended(attemptId: string): Promise<Ended> {
    const attempt = await findAttempt(this.ledger, attemptId);
    if (!attempt?.end) throw new Error(`The ledger has no end for attempt ${attemptId}`);
    return attempt as Ended;
  }

  private async readJson({ evidence }: Ended, name: string): Promise<unknown> {
    return JSON.parse((await text(this.store.open(evidence, name))) || 'null');
  }

  private async wireOf(attempt: Ended): Promise<Wire> {
    const transcript = await readTranscript(this.store.open(attempt.evidence, ARTIFACT.wire));
    // The API makes them itself if they are missing, so a failure here must not hold up a score.
    await this.keepReadable(attempt, transcript.turns).catch(() => undefined);
    const settings = parseObject(await text(this.store.open(attempt.evidence, ARTIFACT.settings)));
    const { task } = attempt.order;
    return {
      ...transcript,
      model: attempt.order.model,
      served: servedSettingsSchema.parse(settings?.served ?? NOT_SERVED),
      uses: listToolUses(transcript.turns),
      workdir:
        textOf(settings?.workdir) ||
        (capabilitiesOf(task).needsMounts || task.inImage ? null : DEFAULT_WORKDIR),
      overlap: overlapRecordSchema.nullable().parse(await this.readJson(attempt, ARTIFACT.overlap)),
      engineLog: await text(this.store.open(attempt.evidence, ARTIFACT.engineLog)),
    };
  }

  /** While the record is parsed anyway, so that its first reader need not wait for that. */
  private async keepReadable({ evidence }: Ended, turns: Turn[]): Promise<void> {
    const wire = evidence.find(({ name }) => name === ARTIFACT.wire);
    if (wire && isKeptInParts(wire) && !(await this.store.has(transcriptKey(wire, 0))))
      await saveTranscript(this.store, wire, splitTranscript(toReadableTurns(turns), listFileWrites(turns)));
  }

  private async analysisOf({ spec, task, end }: Ended, wire: Wire, findings: Finding[]): Promise<Analysis> {
    const counters = countMatches(
      spec.counters,
      wire.uses.flatMap(({ result }) => result ?? []),
    );
    const measurements = { ...measure(wire), counters };
    const { telemetry, offload } = attemptFactsSchema.parse(end);
    const { powerCapWatts = null, powerSource = null } = telemetry ?? {};
    const tools = mainThread(wire.turns)[0]?.tools.map(({ name, parameters }) => [name, parameters]);
    return {
      findings: (await isWithheld(this.ledger, task))
        ? findings.map((finding) => withhold(finding))
        : findings,
      measurements,
      traits: {
        fingerprint: {
          ...wire.served.fingerprint,
          'power cap': powerCapWatts === null ? null : `${powerCapWatts} W`,
          'power source': powerSource,
        },
        tools: tools ? hashOf(tools).slice(0, 12) : null,
        remote: wire.served.remote,
        gpuShare: offload?.gpuShare ?? undefined,
        firstRequestBytes: measurements.firstRequestBytes,
        firstRequestTokens: measurements.firstRequestTokens,
      },
    };
  }
}
