import { vectorType } from "../../ir/compound-types.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import { type CompoundConstant, ConstantAggregate, ConstantSplat } from "../../ir/constants.ts";
import { flagsAsOf, OPCODES, type Opcode } from "../../ir/opcodes.ts";
import { i32, i64 } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { SINCE } from "../../ir/versions.ts";
import type { Downgrade } from "./context.ts";
import { olderOpcode } from "./instructions.ts";

/** Bounds the text that a splat of a few bytes can grow to. */
const MAX_SPELLED_LANES = 1 << 16;
const PTRAUTH_OPERANDS = 4;

/** A constant in an older LLVM's terms, given that its operands are already. */
export function olderConstant(context: Downgrade, constant: CompoundConstant): Value {
  if (constant instanceof ConstantSplat) return context.lacks(SINCE.splat) ? spelledOut(context, constant) : constant;
  if (!(constant instanceof ConstantExpression)) return constant;
  const { opcode, type, operands, bits, elementType, inRange } = constant;
  if (opcode === "ptrauth") {
    context.require(SINCE.ptrauthConstant, "a ptrauth constant");
    if (operands.length > PTRAUTH_OPERANDS) context.require(SINCE.ptrauthDeactivation, "a deactivation symbol");
  }
  if (!Object.hasOwn(OPCODES, opcode)) return constant;
  const info = OPCODES[opcode as Opcode];
  return new ConstantExpression(
    olderOpcode(context, info).name as typeof opcode,
    type,
    [...operands],
    flagsAsOf(info, bits, context.llvm),
    elementType,
    context.lacks(SINCE.inrangeOffsets) ? undefined : inRange,
  );
}

function spelledOut(context: Downgrade, { type, operands: [lane] }: ConstantSplat): Value {
  if (!type.scalable && type.length <= MAX_SPELLED_LANES)
    return new ConstantAggregate(type, Array(type.length).fill(lane));
  if (!type.scalable) context.require(SINCE.splat, `a splat of more than ${MAX_SPELLED_LANES} lanes`);
  const first = new ConstantExpression("insertelement", type, [type.poison(), lane, i64.const(0)]);
  const mask = vectorType(i32, type.length, { scalable: true }).zero();
  return new ConstantExpression("shufflevector", type, [first, type.poison(), mask]);
}
