// The garbage collector scatters a large module, so a walk along one list of instructions waits for memory at every
// step. Walking many lists in turn lets the processor wait for them all at once, and leaves them in its cache for the
// real work.

import type { Block } from "../ir/block.ts";
import type { IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";

/** These bound what is fetched at a time, which must stay in the cache until it is used. */
const FUNCTIONS_AT_ONCE = 8;
const MAX_STEPS = 64;

/** Calls `visit` on each function in order. On a large module that is faster than a plain loop. */
export function forEachFunction(functions: readonly IRFunction[], visit: (owner: IRFunction) => void): void {
  const blocks: Block[] = [];
  const instructions: Instruction[] = [];
  for (let start = 0; start < functions.length; start += FUNCTIONS_AT_ONCE) {
    const end = Math.min(start + FUNCTIONS_AT_ONCE, functions.length);
    let count = 0;
    for (let index = start; index < end; index++) {
      const { firstBlock } = functions[index];
      if (firstBlock !== undefined) blocks[count++] = firstBlock;
    }
    touchInstructions(instructions, touchBlocks(blocks, count, instructions));
    for (let index = start; index < end; index++) visit(functions[index]);
  }
}

/** Puts in `firsts` the first instruction of each block that it touches, and gives their number. */
function touchBlocks(cursors: Block[], cursorCount: number, firsts: Instruction[]): number {
  let firstCount = 0;
  for (let step = 0, count = cursorCount; step < MAX_STEPS && count > 0; step++) {
    let kept = 0;
    for (let index = 0; index < count; index++) {
      const { first, next } = cursors[index];
      if (first !== undefined) firsts[firstCount++] = first;
      if (next !== undefined) cursors[kept++] = next;
    }
    count = kept;
  }
  return firstCount;
}

function touchInstructions(cursors: Instruction[], cursorCount: number): void {
  for (let step = 0, count = cursorCount; step < MAX_STEPS && count > 0; step++) {
    let kept = 0;
    for (let index = 0; index < count; index++) {
      // An instruction spans up to three cache lines. The tests of `second` and `notes` are there to fetch them all.
      const { second, notes, next } = cursors[index];
      if (second !== undefined && notes !== undefined && next !== undefined) cursors[kept++] = next;
    }
    count = kept;
  }
}
