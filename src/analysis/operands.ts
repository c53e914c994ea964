// Queries on where an operand comes from.

import { ConstantExpression } from "../ir/constant-expression.ts";
import { isZero } from "../ir/equality.ts";
import { Instruction } from "../ir/instruction.ts";
import type { Opcode } from "../ir/opcodes.ts";
import type { Value } from "../ir/value.ts";

export function isInstruction<O extends Opcode>(
  value: Value | null | undefined,
  ...opcodes: O[]
): value is Instruction & { readonly opcode: O } {
  return value instanceof Instruction && (opcodes as Opcode[]).includes(value.opcode);
}

/** Looks through casts between pointers, and through the GEPs that `passes`: by default, those that add nothing. */
export function stripPointerCasts(pointer: Value, passes = hasZeroIndices): Value {
  // Code that cannot be reached may hold a cycle.
  const seen = new Set<Value>();
  let value = pointer;
  while ((value instanceof Instruction || value instanceof ConstantExpression) && !seen.has(value)) {
    seen.add(value);
    const isCast = value.opcode === "bitcast" || value.opcode === "addrspacecast";
    if (!isCast && !(value.opcode === "getelementptr" && passes(value))) break;
    value = value.operand(0);
  }
  return value;
}

function hasZeroIndices(gep: Instruction | ConstantExpression): boolean {
  return gep.operands.slice(1).every(isZero);
}
