// Temporal keeps each activity's input and result in a history, in the clear. A grading, a task's check and a packet
// may quote hidden tests, so they pass through it encrypted.

import { Vault } from '#libs/host/system';

export interface Concealed<Value> {
  node: string;
  concealed: string;
  /** Never set. It only carries the type. */
  value?: Value;
}

/** A workflow that an earlier version began has its results in the clear. */
export type FromNode<Value> = Concealed<Value> | Value;

export function conceal<Value>(node: string, secret: string, value: Value): Concealed<Value> {
  return { node, concealed: new Vault(secret).conceal(JSON.stringify(value)) };
}

/** Takes the farm's own vault. */
export function reveal<Value extends object>(vault: Vault, result: FromNode<Value>): Value {
  if (!('concealed' in result)) return result;
  return JSON.parse(new Vault(vault.deriveNodeSecret(result.node)).reveal(result.concealed)) as Value;
}
