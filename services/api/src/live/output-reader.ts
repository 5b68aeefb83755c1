import type { ArtifactStore } from '#libs/store/artifacts';
import { ARTIFACT, type AttemptResult, OUTPUT_STREAMS, type OutputStream } from '#libs/core/protocol';
import { InputError } from '#libs/core/spec';
import type { TrialOutput } from '../schema/output.js';
import type { OutputRelay } from './output-relay.js';

/** One viewer's place in the output of one attempt. */
export class OutputReader {
  private readonly decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };

  constructor(
    readonly attemptId: string,
    private readonly from: Record<OutputStream, number> = { stdout: 0, stderr: 0 },
  ) {}

  static after(cursor: string, attempts: AttemptResult[]): OutputReader {
    const [, attemptId = '', stdout, stderr] = /^(.+):(\d{1,9}):(\d{1,9})$/.exec(cursor) ?? [];
    if (!attempts.some(({ id }) => id === attemptId))
      throw InputError.of('after', 'is not a cursor of this trial');
    return new OutputReader(attemptId, { stdout: Number(stdout), stderr: Number(stderr) });
  }

  /** At most one piece of each stream. */
  async *fromNode(relay: OutputRelay, { node }: AttemptResult): AsyncGenerator<TrialOutput, void> {
    const answer = await relay.ask(node, { attemptId: this.attemptId, from: this.from });
    for (const stream of OUTPUT_STREAMS)
      if (answer?.[stream]) yield this.advance(node, stream, Buffer.from(answer[stream], 'base64'));
  }

  /** All the rest. */
  async *fromStore(
    store: ArtifactStore,
    { node, artifacts }: AttemptResult,
  ): AsyncGenerator<TrialOutput, void> {
    for (const stream of OUTPUT_STREAMS) {
      const log = artifacts.find(({ name, bytes }) => name === ARTIFACT[stream] && bytes > this.from[stream]);
      // From its start, since an encrypted one cannot be read from the middle.
      let end = 0;
      for await (const chunk of log ? (store.open([log], log.name) as AsyncIterable<Buffer>) : []) {
        const unseen = (end += chunk.length) - this.from[stream];
        if (unseen > 0) yield this.advance(node, stream, chunk.subarray(-unseen));
      }
    }
  }

  private advance(node: string, stream: OutputStream, bytes: Buffer): TrialOutput {
    const { attemptId, from } = this;
    from[stream] += bytes.length;
    const text = this.decoders[stream].decode(bytes, { stream: true });
    return { attemptId, node, stream, text, cursor: `${attemptId}:${from.stdout}:${from.stderr}` };
  }
}
