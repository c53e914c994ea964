import { checkChoice } from "../support/options.ts";
import { ORDERINGS, type Ordering } from "./opcodes.ts";

// Above its flags, `Instruction.bits` holds log2(alignment) + 1, and each ordering's place in ORDERINGS + 1. 0 is none.
export const FLAG_MASK = (1 << 19) - 1;
export const ALIGN_SHIFT = 19;
export const ALIGN_MASK = 0x3f << ALIGN_SHIFT;
export const ORDERING_SHIFT = 25;
export const FAILURE_ORDERING_SHIFT = 28;
export const ORDERING_MASK = 7 << ORDERING_SHIFT;

/** The part of `Instruction.bits` for a valid alignment. */
export function alignBits(align: number): number {
  return (align > 0x80000000 ? 33 : 32 - Math.clz32(align)) << ALIGN_SHIFT;
}

/** The alignment for a code from 1 to 33, which is its logarithm plus one. */
export function alignmentOf(code: number): number {
  // V8 keeps the result of `**` as a double, which is slower wherever it is stored.
  return code < 32 ? 1 << (code - 1) : 2 ** (code - 1);
}

/** The part of `Instruction.bits` for an ordering. */
export function orderingBits(ordering: Ordering, shift: number = ORDERING_SHIFT): number {
  return (ORDERINGS.indexOf(checkChoice("ordering", ordering, ORDERINGS)) + 1) << shift;
}
