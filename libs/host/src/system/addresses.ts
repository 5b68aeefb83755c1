import { networkInterfaces } from 'node:os';

export const LOOPBACK = '127.0.0.1';

/** Takes an IP address. */
export function isLoopback(address: string): boolean {
  return address === '::1' || /^(::ffff:)?127\./.test(address);
}

function isEveryInterface(address: string): boolean {
  return address === '0.0.0.0' || address === '::';
}

/** Whether a server that listens on this IP address also answers at 127.0.0.1. */
export function coversLoopback(address: string): boolean {
  return address === LOOPBACK || isEveryInterface(address);
}

/** Where a server that listens on this IP address can be reached, with loopback last. */
export function reachableAddresses(address: string): string[] {
  if (!isEveryInterface(address)) return [address];
  const outward = Object.values(networkInterfaces())
    .flatMap((entries) => entries ?? [])
    .filter(
      ({ internal, family, scopeid }) => !internal && !scopeid && (family === 'IPv4' || address === '::'),
    );
  return [...outward.map((entry) => entry.address), LOOPBACK];
}
