/** The store answers, and does not give this object as it was stored. Asking again will not help. */
export class DamagedObjectError extends Error {
  override readonly name = 'DamagedObjectError';

  constructor(
    what: string,
    /** It follows the object's name in a sentence. */
    readonly problem: string,
  ) {
    super(`The stored ${what} ${problem}.`);
  }
}

/** For a `catch`. Any other error is thrown on. */
export function expectDamage(error: unknown): DamagedObjectError {
  if (error instanceof DamagedObjectError) return error;
  throw error;
}
