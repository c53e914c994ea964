// The function attributes that `memory(…)` replaced in LLVM 16.

import { EVERY_MEMORY_LOCATION, MEMORY_SHIFTS } from "../../ir/attribute-codecs.ts";

const READ = 1;
const WRITE = 2;
const ARGUMENT_MEMORY = (READ | WRITE) << MEMORY_SHIFTS.argmem;
const INACCESSIBLE_MEMORY = (READ | WRITE) << MEMORY_SHIFTS.inaccessiblemem;

/** The value of `memory(readwrite)`, which says no more than having no attribute. */
export const ANY_MEMORY = (READ | WRITE) * EVERY_MEMORY_LOCATION;

const EFFECTS = new Map([
  ["readnone", 0],
  ["readonly", READ * EVERY_MEMORY_LOCATION],
  ["writeonly", WRITE * EVERY_MEMORY_LOCATION],
  ["argmemonly", ARGUMENT_MEMORY],
  ["inaccessiblememonly", INACCESSIBLE_MEMORY],
  ["inaccessiblemem_or_argmemonly", ARGUMENT_MEMORY | INACCESSIBLE_MEMORY],
]);

export function isOldMemoryAttribute(name: string): boolean {
  return EFFECTS.has(name);
}

/** The value of `memory` that an old attribute stands for. Several on one function combine with `&`. */
export function oldMemoryEffects(name: string): number {
  return EFFECTS.get(name) ?? ANY_MEMORY;
}
