import { QueryClient, useQuery, type UseQueryResult } from '@tanstack/preact-query';
import { useEffect, useRef } from 'preact/hooks';
import { createClient, type TrialfarmError } from '#libs/client/graphql';

export const RETRY_MS = 2000;
const PASSING_FAULTS = ['CONNECTION_LOST', 'TOO_MANY_REQUESTS'];
/** The API may be up a moment before its stores are. */
const SERVER_FAULT_RETRIES = 3;

export const api = createClient({ url: location.origin });

export function codeOf(error: unknown): string | undefined {
  return (error as Partial<TrialfarmError> | null)?.code;
}

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      // The farm may be on this very machine, with no network.
      networkMode: 'always',
      refetchOnWindowFocus: false,
      retryDelay: RETRY_MS,
      retry: (failures, error): boolean =>
        PASSING_FAULTS.includes(codeOf(error) ?? '') ||
        (codeOf(error) === 'INTERNAL_SERVER_ERROR' && failures < SERVER_FAULT_RETRIES),
    },
    mutations: { networkMode: 'always' },
  },
});

/** A `staleTime` for what never changes. Only a read that failed is made again, once the farm is back. */
export function keepOnceRead({ state }: { state: { data: unknown } }): number | 'static' {
  return state.data === undefined ? 0 : 'static';
}

/** Reads again whenever `stamp` changes. A read that is under way ends first, so a slow one is never starved. */
export function useApi<Data>(
  key: unknown[],
  read: (isRepeat: boolean) => Promise<Data>,
  stamp: string = '',
): UseQueryResult<Data> {
  const query = useQuery({ queryKey: key, queryFn: () => read(queries.getQueryData(key) !== undefined) });
  const readAt = useRef(stamp);
  useEffect(() => {
    if (query.isFetching || readAt.current === stamp) return;
    readAt.current = stamp;
    void query.refetch();
  }, [stamp, query.isFetching]);
  return query;
}
