// What stands for src/run/children/sources.ts in the package: the same function, with its results worked out.
import { CHILD_NAMES, childSource } from "../../src/run/children/sources.ts";

export const CHILD_SOURCES = /children[\\/]sources\.ts$/;

export function childSourcesModule(): string {
  const sources = Object.fromEntries(CHILD_NAMES.map((name) => [name, childSource(name)]));
  return `export function childSource(name) { return ${JSON.stringify(sources)}[name]; }`;
}
