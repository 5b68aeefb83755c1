import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import type { Caller } from '../access/tokens.js';
import type { Refusal } from '../refusal.js';

const WINDOW_SECONDS = 10;
const REQUESTS = { forAToken: 1000, withoutAToken: 100 };

/** Nodes have no limit, so that no reader can hold up their work. */
export class RateLimit {
  private readonly users = new RateLimiterMemory({ points: REQUESTS.forAToken, duration: WINDOW_SECONDS });
  private readonly strangers = new RateLimiterMemory({
    points: REQUESTS.withoutAToken,
    duration: WINDOW_SECONDS,
  });

  /** Null if the request may go on. */
  async count(caller: Caller | null, address: string = ''): Promise<Refusal | null> {
    if (caller?.role === 'node') return null;
    const [limiter, whose] = caller
      ? [this.users, 'A token']
      : [this.strangers, 'An address without a token'];
    return limiter.consume(caller?.tokenHash ?? address).then(
      () => null,
      ({ msBeforeNext }: RateLimiterRes) => ({
        status: 429,
        code: 'TOO_MANY_REQUESTS',
        message: `${whose} may make ${limiter.points} requests in ${WINDOW_SECONDS} s`,
        retryAfterSeconds: Math.max(1, Math.ceil(msBeforeNext / 1000)),
      }),
    );
  }
}
