// Questions about values and metadata that several groups of rules ask.

import { ConstantExpression } from "../ir/constant-expression.ts";
import { ConstantFloat, ConstantInt, ConstantMarker, constantElement } from "../ir/constants.ts";
import { IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import { type MetadataField, MetadataNode, MetadataValue, ValueMetadata } from "../ir/metadata.ts";
import type { Opcode } from "../ir/opcodes.ts";
import type { Type } from "../ir/types.ts";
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

export function isZero(constant: Value): boolean {
  if (constant instanceof ConstantMarker) return constant.kind === "zero";
  return constant instanceof Constant && maySameConstant(constant, constant.type.zero(), false);
}

/** Whether two values of one type are the same to LLVM. An expression may be, since LLVM folds what it can. */
export function maySameValue(a: Value, b: Value): boolean {
  return a === b || (a instanceof Constant && b instanceof Constant && maySameConstant(a, b, true));
}

function maySameConstant(a: Constant, b: Constant, trustGlobals: boolean): boolean {
  if (a === b) return true;
  if (a.type !== b.type) return false;
  if (a instanceof ConstantExpression || b instanceof ConstantExpression) {
    return trustGlobals || isFoldable(a) || isFoldable(b);
  }
  if (a instanceof ConstantInt) return b instanceof ConstantInt && a.raw === b.raw;
  if (a instanceof ConstantFloat) return b instanceof ConstantFloat && a.bits === b.bits;
  const type: Type = a.type;
  const count = type.kind === "struct" ? type.fields.length : "length" in type ? type.length : undefined;
  if (a instanceof ConstantMarker && b instanceof ConstantMarker) return a.kind === b.kind || count === 0;
  if (count === undefined) return false;
  const isUniform = (constant: Constant): boolean => constant.kind === "splat" || constant instanceof ConstantMarker;
  for (let index = 0; index < (isUniform(a) && isUniform(b) ? 1 : count); index++) {
    const [left, right] = [constantElement(a, index), constantElement(b, index)];
    if (left && right && !maySameConstant(left, right, trustGlobals)) return false;
  }
  return true;
}

/** Whether a value is an expression of plain constants, which LLVM replaces with its result. */
export function isFoldable(value: Value): boolean {
  const isPlain = (operand: Value): boolean => !("metadataUsers" in operand) && operand.kind !== "expression";
  return value instanceof ConstantExpression && value.operands.every((part) => isPlain(part) || isFoldable(part));
}

/** Whether LLVM takes two pieces of metadata for one: nodes that are not distinct are one if they hold the same. */
export function sameMetadata(first: MetadataField | undefined, second: MetadataField | undefined): boolean {
  if (first === second) return true;
  const assumed = new Map<MetadataNode, Set<MetadataNode>>();
  const pending = [[first, second]];
  for (let pair = pending.pop(); pair !== undefined; pair = pending.pop()) {
    const [a, b] = pair;
    if (a === b) continue;
    if (a instanceof ValueMetadata && b instanceof ValueMetadata && maySameValue(a.value, b.value)) continue;
    if (!(a instanceof MetadataNode && b instanceof MetadataNode) || a.distinct || b.distinct) return false;
    if (a.schema !== b.schema || a.fields.length !== b.fields.length) return false;
    const equals = assumed.get(a) ?? new Set();
    if (equals.has(b)) continue;
    assumed.set(a, equals.add(b));
    for (const [index, field] of a.fields.entries()) pending.push([field, b.fields[index]]);
  }
  return true;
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
