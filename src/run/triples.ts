import { findTarget } from "../target/target.ts";

export const isWasm = (triple: string) => triple.startsWith("wasm32");

/** Whether two spellings name one target. */
export function sameTarget(a: string, b: string): boolean {
  const name = (triple: string) => findTarget(triple)?.name ?? triple;
  return name(a) === name(b);
}
