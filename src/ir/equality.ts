// Constants and metadata nodes are not uniqued, so two that LLVM treats as identical may be different objects.

import { ConstantExpression } from "./constant-expression.ts";
import { CompoundConstant, ConstantFloat, ConstantInt, ConstantMarker, constantElement } from "./constants.ts";
import { GlobalValue } from "./globals.ts";
import { type MetadataField, MetadataNode, ValueMetadata } from "./metadata.ts";
import type { Type } from "./types.ts";
import { Constant, type Value } from "./value.ts";

/** "unknown" is for an expression that is spelled differently from the other side, since LLVM folds what it can. */
export type Comparison = "same" | "different" | "unknown";

const sameIf = (holds: boolean): Comparison => (holds ? "same" : "different");

/** Compares two values as LLVM would. They may be from two modules, whose globals then match by name. */
export function compareValues(a: Value, b: Value): Comparison {
  if (a === b) return "same";
  if (!(a instanceof Constant && b instanceof Constant) || a.type !== b.type) return "different";
  if (a instanceof ConstantExpression || b instanceof ConstantExpression) {
    return isSameExpression(a, b) ? "same" : "unknown";
  }
  if (a instanceof ConstantInt) return sameIf(b instanceof ConstantInt && a.raw === b.raw);
  if (a instanceof ConstantFloat) return sameIf(b instanceof ConstantFloat && a.bits === b.bits);
  if (a instanceof GlobalValue) {
    return sameIf(b instanceof GlobalValue && a.module !== b.module && a.name !== "" && a.name === b.name);
  }
  return compareElements(a, b);
}

function isSameExpression(a: Value, b: Value): boolean {
  if (!(a instanceof ConstantExpression && b instanceof ConstantExpression)) return false;
  const isSameOperation = a.opcode === b.opcode && a.bits === b.bits && a.elementType === b.elementType;
  const isSameRange = a.inRange?.lower === b.inRange?.lower && a.inRange?.upper === b.inRange?.upper;
  if (!isSameOperation || !isSameRange || a.operands.length !== b.operands.length) return false;
  return a.operands.every((operand, index) => isSameValue(operand, b.operands[index]));
}

const isUniform = (constant: Constant): boolean => constant.kind === "splat" || constant instanceof ConstantMarker;

/** One aggregate can be held as a marker, as bytes, as a splat or as a list of elements. */
function compareElements(a: Constant, b: Constant): Comparison {
  const type: Type = a.type;
  const count = type.kind === "struct" ? type.fields.length : "length" in type ? type.length : undefined;
  if (a instanceof ConstantMarker && b instanceof ConstantMarker) return sameIf(a.kind === b.kind || count === 0);
  if (count === undefined) return "different";
  let result: Comparison = "same";
  for (let index = 0; index < (isUniform(a) && isUniform(b) ? 1 : count); index++) {
    const [left, right] = [constantElement(a, index), constantElement(b, index)];
    const comparison = left && right ? compareValues(left, right) : "unknown";
    if (comparison === "different") return comparison;
    if (comparison === "unknown") result = comparison;
  }
  return result;
}

/** Whether two values are surely one to LLVM. */
export function isSameValue(a: Value, b: Value): boolean {
  return compareValues(a, b) === "same";
}

/** Whether two values may be one to LLVM, once it has folded their expressions. */
export function mayBeSameValue(a: Value, b: Value): boolean {
  return compareValues(a, b) !== "different";
}

/** Whether two pieces of metadata are one to LLVM: nodes that are not distinct are one if they hold the same. */
export function isSameMetadata(
  first: MetadataField | undefined,
  second: MetadataField | undefined,
  valuesMatch: (a: Value, b: Value) => boolean = isSameValue,
): boolean {
  if (first === second) return true;
  // Nodes can form cycles, so a pair that is being compared counts as equal.
  const assumed = new Map<MetadataNode, Set<MetadataNode>>();
  const pending = [[first, second]];
  for (let pair = pending.pop(); pair !== undefined; pair = pending.pop()) {
    const [a, b] = pair;
    if (a === b) continue;
    if (a instanceof ValueMetadata && b instanceof ValueMetadata && valuesMatch(a.value, b.value)) continue;
    if (!(a instanceof MetadataNode && b instanceof MetadataNode) || a.distinct || b.distinct) return false;
    if (a.schema !== b.schema || a.fields.length !== b.fields.length) return false;
    const equals = assumed.get(a) ?? new Set();
    if (equals.has(b)) continue;
    assumed.set(a, equals.add(b));
    for (const [index, field] of a.fields.entries()) pending.push([field, b.fields[index]]);
  }
  return true;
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
