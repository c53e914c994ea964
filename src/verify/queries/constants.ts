// Questions about the values of constants.

import { ConstantExpression } from "../../ir/constant-expression.ts";
import { ConstantInt } from "../../ir/constants.ts";
import type { Value } from "../../ir/value.ts";

/** Whether a value is an expression of plain constants, which LLVM replaces with its result. */
export function isFoldable(value: Value): boolean {
  const isPlain = (operand: Value): boolean => !("metadataUsers" in operand) && operand.kind !== "expression";
  return value instanceof ConstantExpression && value.operands.every((part) => isPlain(part) || isFoldable(part));
}

export function isPowerOfTwo(value: number | bigint): boolean {
  const bits = BigInt(value);
  return bits > 0n && (bits & (bits - 1n)) === 0n;
}

/** The value of an integer constant, or NaN, which fails every comparison, for anything else. */
export function signedOf(value: Value | undefined): number {
  return value instanceof ConstantInt ? Number(value.raw) : Number.NaN;
}

/** As {@link signedOf}, with the constant read as having no sign. */
export function unsignedOf(value: Value | undefined): number {
  return value instanceof ConstantInt ? Number(value.unsigned) : Number.NaN;
}
