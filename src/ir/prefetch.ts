// Prefetches instructions. The garbage collector scatters a large module in memory, so walking one instruction list
// misses the cache at every step. Interleaving the walks of many lists lets the processor overlap those misses.
// docs/performance.md has the gain.

import type { Block } from "./block.ts";
import type { IRFunction } from "./function.ts";
import type { Instruction } from "./instruction.ts";

/** What is fetched at a time must stay in the cache until it is used. */
const FUNCTIONS_AT_ONCE = 8;
const MAX_STEPS = 64;

/** Calls `visit` on each function in order, with its instructions already in the processor's cache. */
export function forEachFunction(functions: readonly IRFunction[], visit: (owner: IRFunction) => void): void {
  for (let start = 0; start < functions.length; start += FUNCTIONS_AT_ONCE) {
    const group = functions.slice(start, start + FUNCTIONS_AT_ONCE);
    touchInstructions(firstInstructions(group));
    for (let index = 0; index < group.length; index++) visit(group[index]);
  }
}

/** The first instruction of each block, for up to `MAX_STEPS` blocks of each function. */
function firstInstructions(functions: readonly IRFunction[]): Instruction[] {
  const cursors: Block[] = [];
  for (let index = 0; index < functions.length; index++) {
    const { firstBlock } = functions[index];
    if (firstBlock !== undefined) cursors.push(firstBlock);
  }
  const firsts: Instruction[] = [];
  for (let step = 0, count = cursors.length; step < MAX_STEPS && count > 0; step++) {
    let kept = 0;
    for (let index = 0; index < count; index++) {
      const { first, next } = cursors[index];
      if (first !== undefined) firsts.push(first);
      if (next !== undefined) cursors[kept++] = next;
    }
    count = kept;
  }
  return firsts;
}

function touchInstructions(cursors: Instruction[]): void {
  for (let step = 0, count = cursors.length; step < MAX_STEPS && count > 0; step++) {
    let kept = 0;
    for (let index = 0; index < count; index++) {
      // An instruction spans up to three cache lines. The tests of `second` and `notes` are there to fetch them all.
      const { second, notes, next } = cursors[index];
      if (second !== undefined && notes !== undefined && next !== undefined) cursors[kept++] = next;
    }
    count = kept;
  }
}
