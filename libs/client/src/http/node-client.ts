import { createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type {
  ArtifactRef,
  AttemptOrder,
  GradingOrder,
  Greeting,
  ModelRef,
  OutputAnswer,
  OutputQuestion,
  PacketOrder,
  Presence,
  PresenceReply,
  ProbeOrder,
  SpeedOrder,
  TaskPart,
  TaskRef,
  WarmOrder,
} from '#libs/core/protocol';
import { sha256OfFile } from '#libs/host/system';
import { callApi, callForJson, type FarmAddress } from './connection.js';

const ADMISSION_WAIT_MS = 3000;
const PRESENCE_WAIT_MS = 10_000;

/** The API, as a node's token sees it. A node has no other way to the ledger or the artifacts. */
export class NodeClient {
  constructor(private readonly farm: FarmAddress) {}

  greet(): Promise<Greeting> {
    const signal = AbortSignal.timeout(PRESENCE_WAIT_MS);
    return callForJson(this.farm, { method: 'GET', path: '/node/greeting', signal });
  }

  report(presence: Presence): Promise<PresenceReply> {
    const signal = AbortSignal.timeout(PRESENCE_WAIT_MS);
    return callForJson(this.farm, { method: 'POST', path: '/node/presence', json: presence, signal });
  }

  /** Gives the viewers' next questions. Null once there is no viewer. */
  async exchangeOutput(answers: OutputAnswer[]): Promise<OutputQuestion[] | null> {
    const call = { method: 'POST', path: '/node/output', json: answers } as const;
    return (await callForJson<{ questions: OutputQuestion[] | null }>(this.farm, call)).questions;
  }

  /** Null if this node no longer has work for it. */
  async warmOrder({ experimentId, model }: ModelRef): Promise<WarmOrder | null> {
    const query = new URLSearchParams({ experimentId, model }).toString();
    return (await this.get<{ order: WarmOrder | null }>(`/node/model?${query}`)).order;
  }

  /** Null if the job has ended. */
  async speedOrder(jobId: string): Promise<SpeedOrder | null> {
    const query = new URLSearchParams({ jobId }).toString();
    return (await this.get<{ order: SpeedOrder | null }>(`/node/speed?${query}`)).order;
  }

  /** Streams one file of pushed weights to `read`, from a byte on. */
  readWeights(
    { hash, index, fromByte }: { hash: string; index: number; fromByte: number },
    signal: AbortSignal,
    read: (content: Readable) => Promise<void>,
  ): Promise<void> {
    return callApi(
      this.farm,
      { method: 'GET', path: `/node/weights/${hash}/${index}?from=${fromByte}`, signal },
      read,
    );
  }

  order(attemptId: string): Promise<AttemptOrder> {
    return this.get(`/node/attempts/${attemptId}`);
  }

  /** Whether the attempt may start now. With the farm out of reach it may, so that the slot keeps working. */
  async admit(attemptId: string): Promise<boolean> {
    const call = {
      method: 'POST',
      path: `/node/attempts/${attemptId}/start`,
      signal: AbortSignal.timeout(ADMISSION_WAIT_MS),
    } as const;
    return (await callForJson<{ admitted: boolean }>(this.farm, call).catch(() => ({ admitted: true })))
      .admitted;
  }

  gradingOrder(attemptId: string, revision: number): Promise<GradingOrder> {
    return this.get(`/node/attempts/${attemptId}/grading?revision=${revision}`);
  }

  packetOrder(packetId: string): Promise<PacketOrder> {
    return this.get(`/node/packets/${packetId}`);
  }

  /** For an attempt that reviews it. */
  downloadPacket(attemptId: string, { sha256 }: ArtifactRef, file: string): Promise<void> {
    return this.downloadChecked(`/node/attempts/${attemptId}/packet`, sha256, file);
  }

  probeOrder({ experimentId, model, agent }: ModelRef & { agent: string }): Promise<ProbeOrder> {
    return this.get(`/node/probe?${new URLSearchParams({ experimentId, model, agent }).toString()}`);
  }

  listTasksAhead(): Promise<TaskRef[]> {
    return this.get('/node/tasks-ahead');
  }

  downloadTask(by: { attemptId: string } | { hash: string }, part: TaskPart, file: string): Promise<void> {
    return this.download(
      'hash' in by ? `/node/tasks/${by.hash}/${part}` : `/node/attempts/${by.attemptId}/task/${part}`,
      file,
    );
  }

  downloadEvidence(attemptId: string, { name, sha256 }: ArtifactRef, file: string): Promise<void> {
    return this.downloadChecked(
      `/node/attempts/${attemptId}/evidence/${encodeURIComponent(name)}`,
      sha256,
      file,
    );
  }

  /** Files that an arm adds to its agent. */
  downloadUpload(sha256: string, file: string): Promise<void> {
    return this.downloadChecked(`/node/uploads/${sha256}`, sha256, file);
  }

  async findLock(key: string): Promise<string | null> {
    return (await this.get<{ lock: string | null }>(`/node/locks/${key}`)).lock;
  }

  /** Gives the lock that stands for this toolchain: the first that any node offered. */
  async offerLock(key: string, lock: string): Promise<string> {
    return (
      await callForJson<{ lock: string }>(this.farm, {
        method: 'PUT',
        path: `/node/locks/${key}`,
        json: { lock },
      })
    ).lock;
  }

  /** Stores finished files, given by artifact name. */
  async upload(files: Record<string, string>, sealed: boolean): Promise<ArtifactRef[]> {
    const described: [ArtifactRef, string][] = [];
    for (const [name, file] of Object.entries(files))
      described.push([
        { name, sha256: await sha256OfFile(file), sealed, bytes: (await stat(file)).size },
        file,
      ]);
    await this.store(described);
    return described.map(([artifact]) => artifact);
  }

  /** Stores artifacts whose checksums are known, each from its file. */
  async store(files: [ArtifactRef, string][]): Promise<void> {
    const sent = new Set<string>();
    for (const [{ name, sha256, sealed }, file] of files) {
      const path = `/node/artifacts/${sha256}?sealed=${sealed}&name=${encodeURIComponent(name)}`;
      // Its ending decides how it is stored.
      const content = sha256 + extname(name);
      if (!sent.has(content)) await callForJson(this.farm, { method: 'PUT', path, file });
      sent.add(content);
    }
  }

  private get<T>(path: string): Promise<T> {
    return callForJson(this.farm, { method: 'GET', path });
  }

  private async downloadChecked(path: string, sha256: string, file: string): Promise<void> {
    await this.download(path, file);
    if ((await sha256OfFile(file)) !== sha256)
      throw new Error(`What is stored at ${path} does not match its checksum`);
  }

  private download(path: string, file: string): Promise<void> {
    return callApi(this.farm, { method: 'GET', path }, (response) =>
      pipeline(response, createWriteStream(file, { mode: 0o600 })),
    );
  }
}
