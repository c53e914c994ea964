// The typing rules of calls, branches, phis and exception pads.

import { ConstantInt } from "../constants.ts";
import { isSized } from "../data-layout.ts";
import type { Instruction } from "../instruction.ts";
import { FLAG_BITS, type Opcode } from "../opcodes.ts";
import { type FunctionType, i1, labelType, type Type, tokenType, voidType } from "../types.ts";
import { Constant, type Value } from "../value.ts";
import { fastMathViolation, pointerViolation, typeViolation, type Violation, valueViolation } from "./operands.ts";

/** Whether a phi whose entries all have its type is sure to pass {@link phiViolation}. */
export function isPlainPhi(type: Type, bits = 0): boolean {
  return bits === 0 && isSized(type);
}

/** The rule of `phi`. */
export function phiViolation(instruction: Instruction): Violation {
  const { type } = instruction;
  if (type === tokenType) return "a phi cannot have type token";
  for (let index = 0, count = instruction.operandCount; index < count; index += 2) {
    const value = instruction.operandAt(index) as Value;
    if (value.type !== type) return typeViolation("each incoming value", value, type);
    if (instruction.operandAt(index + 1)?.type !== labelType) return blocksViolation(instruction, index + 1, index + 2);
  }
  return type === labelType ? undefined : (valueViolation("a phi", type) ?? fastMathViolation(instruction));
}

/** What is wrong with a number of arguments. */
export function arityViolation(type: FunctionType, count: number): Violation {
  const fixed = type.params.length;
  if (count === fixed || (count > fixed && type.variadic)) return undefined;
  const wanted = `${type.variadic ? "at least " : ""}${fixed} argument${fixed === 1 ? "" : "s"}`;
  return `a function of type ${type} takes ${wanted}, but was given ${count}`;
}

/** Whether a value of this type is sure to pass {@link callViolation} as the argument at `index`. */
export function isPlainArgument(callee: FunctionType, index: number, argument: Type): boolean {
  return index < callee.params.length ? argument === callee.params[index] : callee.variadic && argument !== voidType;
}

/** The rule of `call`, `invoke` and `callbr`. */
export function callViolation(instruction: Instruction): Violation {
  const { functionType, argumentCount, bundles } = instruction.site;
  const violation =
    pointerViolation("the callee", instruction.first as Value) ?? arityViolation(functionType, argumentCount);
  if (violation !== undefined) return violation;
  for (let index = 0; index < argumentCount; index++) {
    const argument = instruction.operandAt(index + 1) as Value;
    const type = argument.type;
    const wanted = index < functionType.params.length ? functionType.params[index] : type;
    if (type !== wanted) return typeViolation(`argument ${index + 1}`, argument, wanted);
    if (wanted === voidType) return `argument ${index + 1} is an instruction that gives no value`;
  }
  if (!instruction.info.terminator) return fastMathViolation(instruction);
  return blocksViolation(
    instruction,
    bundles.reduce((total, bundle) => total + bundle.count, 1 + argumentCount),
  );
}

/** Whether returning a value of this type passes {@link returnViolation}. */
export function isPlainReturn(value: Type, returns: Type): boolean {
  return value === returns && returns !== voidType;
}

/** The rule of `ret` in a function with the result type `returns`. */
export function returnViolation(value: Value | null, returns: Type): Violation {
  if (value === null) return returns === voidType ? undefined : `the function returns ${returns}, so it needs a value`;
  if (returns === voidType)
    return `the function returns void, but was given ${value.type}. Pass no value, or set "returns"`;
  return typeViolation("the function's result", value, returns);
}

export function blocksViolation(instruction: Instruction, start: number, end = instruction.operandCount): Violation {
  for (let index = start; index < end; index++) {
    const { type } = instruction.operand(index);
    if (type !== labelType) return `it needs a block where it has a value of type ${type}`;
  }
  return undefined;
}

/** Whether a value of this type passes {@link branchViolation} as the condition. */
export function isPlainCondition(condition: Type): boolean {
  return condition === i1;
}

/** The rule of `br`. */
export function branchViolation(instruction: Instruction): Violation {
  if (instruction.second === null) return blocksViolation(instruction, 0, 1);
  return typeViolation("the condition", instruction.first as Value, i1) ?? blocksViolation(instruction, 1, 3);
}

export function switchViolation(instruction: Instruction): Violation {
  const { type } = instruction.operand(0);
  if (type.kind !== "integer") return `it takes an integer, not ${type}`;
  const seen = new Set<number | bigint>();
  for (let index = 2, count = instruction.operandCount; index < count; index += 2) {
    const value = instruction.operandAt(index);
    if (!(value instanceof ConstantInt) || value.type !== type) return `each case must be a constant ${type}`;
    if (instruction.operand(index + 1).type !== labelType) return "each case must go to a block";
    if (seen.size === seen.add(value.raw).size) return `the case ${value.raw} appears twice`;
  }
  return blocksViolation(instruction, 1, 2);
}

export function padViolation(what: string, pad: Value, opcodes: readonly Opcode[], mayBeNone: boolean): Violation {
  if (opcodes.includes((pad as Instruction).opcode) || (mayBeNone && pad === tokenType.zero())) return undefined;
  return `${what} must be a ${opcodes.join(" or a ")}${mayBeNone ? ", or none" : ""}`;
}

export function catchSwitchViolation(instruction: Instruction): Violation {
  if (instruction.operandCount < (instruction.bits & FLAG_BITS.unwinds ? 3 : 2)) return "it needs at least one handler";
  return (
    padViolation("the parent", instruction.operand(0), ["catchpad", "cleanuppad"], true) ??
    blocksViolation(instruction, 1)
  );
}

export function landingPadViolation(instruction: Instruction): Violation {
  const clauses = instruction.operands;
  if (clauses.length === 0 && !instruction.hasFlag("cleanup")) return "it needs a clause, or to be a cleanup";
  for (const clause of clauses) {
    if (clause instanceof Constant && (clause.type.kind === "pointer" || clause.type.kind === "array")) continue;
    return "a clause must be a constant pointer to catch, or a constant array to filter";
  }
  return undefined;
}
