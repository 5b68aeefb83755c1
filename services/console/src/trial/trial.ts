import type { UseQueryResult } from '@tanstack/preact-query';
import { useEffect, useState } from 'preact/hooks';
import {
  fields,
  type FieldsSelection,
  type Transcript,
  type Trial as WholeTrial,
} from '#libs/client/graphql';
import { api, queries, useApi } from '../api/client.js';
import type { LiveExperiment } from '../api/experiment.js';
import { ALL, OFFLOAD } from '../api/fields.js';

/** Before the addresses of its artifacts expire. */
const REREAD_MS = 10 * 60_000;

const CHECK = { ...ALL, tests: { ...ALL, failures: ALL } } as const;
const TRIAL = {
  ...ALL,
  mainCause: fields('title', 'advice'),
  attempts: {
    ...ALL,
    ignoredFiles: true,
    checks: CHECK,
    rounds: { ...ALL, checks: { ...fields('name', 'passed'), tests: fields('passed', 'total') } },
    findings: ALL,
    artifacts: ALL,
    tests: ALL,
    testCredit: { ...ALL, flags: true },
    offload: OFFLOAD,
    measurements: { ...fields('modelMs', 'toolMs', 'toolCalls'), counters: ALL },
    packet: { partlyBlind: true, checks: ALL, claims: ALL },
    reviews: { ...ALL, ...fields('missingProbes', 'disputes'), claims: ALL, defects: ALL, dimensions: ALL },
  },
} as const;
const OUTLINE = { unavailable: true, outline: ALL, writes: ALL } as const;

export type Trial = FieldsSelection<WholeTrial, typeof TRIAL>;
export type Attempt = Trial['attempts'][number];
export type Outline = FieldsSelection<Transcript, typeof OUTLINE>;

/** The links of a view of one attempt. */
export interface Links {
  toTurn: (number: number) => string;
  toArtifact: (name: string) => string;
  toTab: (tab: string) => string;
}

export function experimentIdOf(trialId: string): string {
  return trialId.split('/', 1).join();
}

export function isOpen({ status }: Pick<Trial, 'status'>): boolean {
  return status === 'PENDING' || status === 'RUNNING';
}

export function useTrial(
  id: string,
  revision: number | undefined,
  experiment?: LiveExperiment,
): UseQueryResult<Trial> {
  const [rereads, setRereads] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setRereads((count) => count + 1), REREAD_MS);
    return (): void => clearInterval(timer);
  }, []);
  const read = async (): Promise<Trial> => {
    const { trial } = await api.query({ trial: { __args: { id, revision }, ...TRIAL } });
    if (!trial) throw new Error(`There is no trial "${id}".`);
    return trial;
  };
  const key = ['trial', id, revision];
  const known = queries.getQueryData<Trial>(key);
  // Only an amendment changes a trial that has ended.
  const changes =
    known && isOpen(known)
      ? [experiment?.stamp, experiment?.running.includes(id)]
      : (experiment?.revision ?? 1);
  return useApi(key, read, JSON.stringify([changes, rereads]));
}

export function useOutline({ id: attemptId, artifacts }: Attempt): UseQueryResult<Outline | null> {
  return useApi(
    ['outline', attemptId, artifacts.length],
    async () => (await api.query({ transcript: { __args: { attemptId, first: 0 }, ...OUTLINE } })).transcript,
  );
}
