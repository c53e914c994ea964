// Removes entries from phis, in time independent of the phi's size.

import type { Block } from "./block.ts";
import type { Instruction } from "./instruction.ts";
import { usesOf } from "./uses.ts";
import type { Value } from "./value.ts";

/** A phi of up to this many operands, two for each entry, is simply searched and rebuilt. */
const FEW_OPERANDS = 128;

/** The operands of a phi that are `block`. */
export function placesOfBlock(phi: Instruction, block: Block): number[] {
  const isIndexed = phi.operandCount > FEW_OPERANDS && phi.block?.function === block.function;
  if (isIndexed) return usesOf(block).flatMap(({ user, index }) => (user === phi ? [index] : []));
  return phi.operands.flatMap((operand, index) => (operand === block ? [index] : []));
}

/** Removes the entries whose blocks are the operands at `places`. In a wide phi, the last entries fill the gaps. */
export function removeEntries(phi: Instruction, places: readonly number[]): void {
  if (phi.operandCount - 2 * places.length <= FEW_OPERANDS) {
    const removed = new Set(places.flatMap((place) => [place - 1, place]));
    phi.resetOperands(phi.operands.filter((_, index) => !removed.has(index)));
    return;
  }
  for (const place of places.toSorted((first, second) => second - first)) {
    const [value, block] = (phi.rest as Value[]).splice(-2);
    if (place > phi.operandCount) continue;
    phi.setOperand(place - 1, value);
    phi.setOperand(place, block);
  }
}
