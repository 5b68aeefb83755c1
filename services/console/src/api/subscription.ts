import { useEffect, useState } from 'preact/hooks';
import { RETRY_MS } from './client.js';

function useIsVisible(): boolean {
  const [isVisible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setVisible(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return (): void => document.removeEventListener('visibilitychange', update);
  }, []);
  return isVisible;
}

/**
 * Follows a subscription, and opens it again after any failure. A hidden tab holds no socket.
 * Gives the failure, until the next event.
 */
export function useSubscription<Event>(
  key: string,
  open: (signal: AbortSignal) => AsyncIterable<Event>,
  take: (event: Event) => void,
): Error | null {
  const [failure, setFailure] = useState<Error | null>(null);
  const [tries, setTries] = useState(0);
  const isVisible = useIsVisible();
  useEffect(() => {
    if (!isVisible) return undefined;
    const stop = new AbortController();
    let retry: number | undefined;
    const follow = async (): Promise<void> => {
      for await (const event of open(stop.signal)) {
        setFailure(null);
        take(event);
      }
    };
    follow().catch((error: Error) => {
      if (stop.signal.aborted) return;
      setFailure(error);
      retry = window.setTimeout(() => setTries(tries + 1), RETRY_MS);
    });
    return (): void => {
      stop.abort();
      clearTimeout(retry);
    };
  }, [key, isVisible, tries]);
  return failure;
}
