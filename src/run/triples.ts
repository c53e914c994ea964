import { findTarget } from "../target/target.ts";

export const isWasm = (triple: string) => triple.startsWith("wasm32");
export const isApple = (triple: string) => /-(darwin|macos|ios)/.test(triple);
export const isWindows = (triple: string) => /-(windows|mingw)/.test(triple);

/** Whether two spellings name one target. */
export function sameTarget(a: string, b: string): boolean {
  const name = (triple: string) => findTarget(triple)?.name ?? triple;
  return name(a) === name(b);
}
