// Questions about values and metadata that several groups of rules ask.

import { ConstantExpression } from "../ir/constant-expression.ts";
import { CompoundConstant, ConstantInt, ConstantMarker } from "../ir/constants.ts";
import { compareValues, isSameMetadata, mayBeSameValue } from "../ir/equality.ts";
import { IRFunction } from "../ir/function.ts";
import { GlobalValue } from "../ir/globals.ts";
import { Instruction } from "../ir/instruction.ts";
import { type MetadataField, MetadataValue, ValueMetadata } from "../ir/metadata.ts";
import type { Opcode } from "../ir/opcodes.ts";
import { Constant, type Value } from "../ir/value.ts";

/** What is wrong, or a falsy value if nothing is, so that a rule can read `isBroken && "message"`. */
export type Fault = string | false | undefined;

export function isInstruction<O extends Opcode>(
  value: Value | null | undefined,
  ...opcodes: O[]
): value is Instruction & { readonly opcode: O } {
  return value instanceof Instruction && (opcodes as Opcode[]).includes(value.opcode);
}

export function isIntrinsic(value: Value | null): value is IRFunction {
  return value instanceof IRFunction && value.symbol.startsWith("llvm.");
}

/** Whether a value is a call of the intrinsic `name`, with any suffixes. */
export function callsIntrinsic(
  value: Value | undefined,
  name: string,
): value is Instruction & { readonly isCall: true } {
  if (!(value instanceof Instruction && value.isCall && isIntrinsic(value.first))) return false;
  return `${value.first.name}.`.startsWith(`llvm.${name}.`);
}

/** The operands of a call's bundle, if it has one with this tag. */
export function bundleOf(call: Instruction, tag: string): readonly Value[] | undefined {
  return call.site.bundles.length === 0 ? undefined : call.bundles.find((bundle) => bundle.tag === tag)?.operands;
}

/** Whether a call has a function attribute, of its own or from its callee. */
export function callHas(call: Instruction, name: string): boolean {
  const { callee } = call;
  return call.attributes.function.has(name) || (callee instanceof IRFunction && callee.attributes.function.has(name));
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

/** Whether a value is all zeros, or is an expression that LLVM may fold to that. */
export function isZero(value: Value): boolean {
  if (value instanceof ConstantMarker) return value.kind === "zero";
  if (!(value instanceof Constant)) return false;
  const comparison = compareValues(value, value.type.zero());
  return comparison === "same" || (comparison === "unknown" && !mentionsGlobal(value));
}

function mentionsGlobal(value: Value): boolean {
  return value instanceof GlobalValue || (value instanceof CompoundConstant && value.operands.some(mentionsGlobal));
}

/** Whether a value is an expression of plain constants, which LLVM replaces with its result. */
export function isFoldable(value: Value): boolean {
  const isPlain = (operand: Value): boolean => !("metadataUsers" in operand) && operand.kind !== "expression";
  return value instanceof ConstantExpression && value.operands.every((part) => isPlain(part) || isFoldable(part));
}

/** Whether LLVM may take two pieces of metadata for one. The verifier reports only what is surely wrong. */
export function mayBeSameMetadata(first: MetadataField | undefined, second: MetadataField | undefined): boolean {
  return isSameMetadata(first, second, mayBeSameValue);
}

/** The integer constant that a field holds, if it holds one, and one of `bits` bits if that is given. */
export function integerIn(field: MetadataField | undefined, bits?: number): ConstantInt | undefined {
  const value = field instanceof ValueMetadata ? field.value : undefined;
  return value instanceof ConstantInt && (bits === undefined || value.type.bits === bits) ? value : undefined;
}

/** The metadata that an intrinsic's argument wraps. */
export function metadataIn(argument: Value): MetadataField | undefined {
  return argument instanceof MetadataValue ? argument.metadata : undefined;
}

export function isPowerOfTwo(value: number | bigint): boolean {
  const bits = BigInt(value);
  return bits > 0n && (bits & (bits - 1n)) === 0n;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The value of an integer constant, or NaN, which fails every comparison, for anything else. */
export function signedOf(value: Value | undefined): number {
  return value instanceof ConstantInt ? Number(value.raw) : Number.NaN;
}

/** As {@link signedOf}, with the constant read as having no sign. */
export function unsignedOf(value: Value | undefined): number {
  return value instanceof ConstantInt ? Number(value.unsigned) : Number.NaN;
}
