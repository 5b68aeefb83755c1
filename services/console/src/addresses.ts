// All that a view shows follows from its address, so it survives a reload and can be sent to someone.

import { useLocation } from 'preact-iso/router';

export const ROOT = '/console';

/** A parameter that is null or undefined is left out. */
export type Params = Record<string, string | number | string[] | null | undefined>;
/** For each factor, one of its levels. */
export type Levels = Record<string, string>;

function withParams(path: string, changes: Params, current: string = ''): string {
  const params = new URLSearchParams(current);
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const one of [value ?? []].flat()) params.append(name, String(one));
  }
  return params.size > 0 ? `${path}?${params}` : path;
}

export function pageAddress(page: string, params: Params = {}): string {
  return withParams(`${ROOT}/${page}`, params);
}

export function experimentAddress(id: string, tab: string = '', params: Params = {}): string {
  return pageAddress(`experiments/${encodeURIComponent(id)}${tab && `/${tab}`}`, params);
}

export function trialAddress(id: string, params: Params = {}): string {
  const parts = id.split('/');
  // An imported name may be one that a browser would take out of a path.
  const isPlain = parts.every((part) => !/^\.{0,2}$/.test(part));
  return pageAddress(`trials/${(isPlain ? parts : [id]).map(encodeURIComponent).join('/')}`, params);
}

/** Such as `where.model=qwen`. */
export function prefixLevels(prefix: string, levels: Levels): Params {
  return Object.fromEntries(Object.entries(levels).map(([factor, level]) => [`${prefix}.${factor}`, level]));
}

export interface Address {
  get: (name: string) => string | null;
  getAll: (name: string) => string[];
  /** Null unless it is a whole number. */
  getNumber: (name: string) => number | null;
  getLevels: (prefix: string) => Levels;
  /** The changes that put these levels in place of those under the prefix. */
  replaceLevels: (prefix: string, levels: Levels) => Params;
  /** This address, with some parameters changed. */
  hrefWith: (changes: Params) => string;
  change: (changes: Params) => void;
}

export function useAddress(): Address {
  const location = useLocation();
  const { pathname, search, searchParams } = new URL(location.url, window.location.origin);
  const hrefWith = (changes: Params): string => withParams(pathname, changes, search);
  const under = (prefix: string): [string, string][] =>
    [...searchParams].filter(([name]) => name.startsWith(`${prefix}.`));
  return {
    get: (name) => searchParams.get(name) || null,
    getAll: (name) => searchParams.getAll(name),
    getNumber: (name) =>
      /^\d{1,9}$/.test(searchParams.get(name) ?? '') ? Number(searchParams.get(name)) : null,
    getLevels: (prefix) =>
      Object.fromEntries(under(prefix).map(([name, level]) => [name.slice(prefix.length + 1), level])),
    replaceLevels: (prefix, levels) => ({
      ...Object.fromEntries(under(prefix).map(([name]) => [name, null])),
      ...prefixLevels(prefix, levels),
    }),
    hrefWith,
    change: (changes) => location.route(hrefWith(changes)),
  };
}
