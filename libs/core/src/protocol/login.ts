import { z } from 'zod';

const url = z.url({ protocol: /^https?$/, error: 'expected an http or https address' });

/** What `token create --out` writes. */
export const loginFileSchema = z.object({
  /** The API's addresses. `login` takes the first that answers. */
  urls: z.array(url).min(1).max(100),
  token: z.string(),
  /** The farm's certificate authority, as PEM. */
  ca: z.string().startsWith('-----BEGIN CERTIFICATE-----', 'expected a certificate'),
});
export type LoginFile = z.output<typeof loginFileSchema>;

/** What `login` keeps. It has no `ca` for plain HTTP, or where a proxy shows a certificate that the system trusts. */
export const loginSchema = z.object({ url, token: z.string(), ca: z.string().optional() });
export type Login = z.output<typeof loginSchema>;
