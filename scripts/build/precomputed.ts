// The source files that the package replaces by the same functions, with their results worked out.
import { CHILD_NAMES, childSource } from "../../src/run/children/sources.ts";
import { sourceDigest } from "../../src/run/native/source-digest.ts";

export const PRECOMPUTED = /(children[\\/]sources|native[\\/]source-digest)\.ts$/;

export function precomputedModule(path: string): string {
  if (path.endsWith("source-digest.ts")) return `export function sourceDigest() { return "${sourceDigest()}"; }`;
  const sources = Object.fromEntries(CHILD_NAMES.map((name) => [name, childSource(name)]));
  return `export function childSource(name) { return ${JSON.stringify(sources)}[name]; }`;
}
