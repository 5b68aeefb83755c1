import type { Children, Content } from '#libs/reports/components';

export function Loading(): Content {
  return (
    <p class="state loading" role="status">
      Loading…
    </p>
  );
}

export function Empty({ title, children }: Partial<Children> & { title: string }): Content {
  return (
    <div class="state">
      <b>{title}</b>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Problem({ error, retry }: { error: Error; retry?: () => unknown }): Content {
  return (
    <div class="problem" role="alert">
      <p>{error.message}</p>
      {retry && (
        <button type="button" onClick={() => void retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  children: (data: Data) => Content;
}

/** If a later read fails, what was read before stays, under the failure. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): Content {
  return (
    <>
      {error && <Problem error={error} retry={refetch} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
