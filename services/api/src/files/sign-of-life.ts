import type { Response } from 'express';

/** Well under the silence at which a client gives up. */
const EVERY_MS = 30_000;

/** Tells the client that its answer is being worked on, until the answer begins. */
export function giveSignsOfLife(response: Response): void {
  if (response.closed) return;
  const timer = setInterval(() => response.headersSent || response.writeProcessing(), EVERY_MS);
  response.once('close', () => clearInterval(timer));
}
