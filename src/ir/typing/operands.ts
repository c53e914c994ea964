// The checks that the typing rules make on single operands, and the fixes that they suggest.

import { vectorType } from "../compound-types.ts";
import { isSized } from "../data-layout.ts";
import type { Instruction } from "../instruction.ts";
import { FAST_MATH_BITS } from "../opcodes.ts";
import { sameNameHint } from "../type-spelling.ts";
import { i1, scalarOf, type Type, voidType } from "../types.ts";
import type { Value } from "../value.ts";

export type Violation = string | undefined;

export const widthOf = (type: Type): number => (type.kind === "integer" || type.kind === "float" ? type.bits : 0);

export function sameShape(a: Type, b: Type): boolean {
  if (a.kind !== "vector" || b.kind !== "vector") return a.kind !== "vector" && b.kind !== "vector";
  return a.length === b.length && a.scalable === b.scalable;
}

/** `element`, or a vector of it with as many lanes as `shape`. */
export function shapedLike(shape: Type, element: Type): Type {
  return shape.kind === "vector" ? vectorType(element, shape.length, { scalable: shape.scalable }) : element;
}

/** The casts that turn one type into another, in words. */
export function castsBetween(fromType: Type, toType: Type): string | undefined {
  if (!sameShape(fromType, toType)) return undefined;
  const from = scalarOf(fromType);
  const to = scalarOf(toType);
  const change = Math.sign(widthOf(to) - widthOf(from));
  const casts: Record<string, string | undefined> = {
    "integer integer": change < 0 ? "trunc" : from === i1 ? "zext" : "sext or zext",
    "integer float": "sitofp or uitofp",
    "integer pointer": "inttoptr",
    "float integer": "fptosi or fptoui",
    "float float": ["fptrunc", undefined, "fpext"][change + 1],
    "pointer integer": "ptrtoint",
    "pointer pointer": "addrspacecast",
  };
  return casts[`${from.kind} ${to.kind}`];
}

/** How to get a `wanted` from a value, as a sentence that follows an error. */
export function hintFor(value: Value, wanted: Type): string {
  const type: Type = value.type;
  if (type === voidType) return ". That instruction gives no value";
  const storage = value.kind === "variable" || (value as Instruction).opcode === "alloca";
  if (storage && wanted.kind !== "pointer") return ". That is the variable's address: load it first";
  if (wanted === i1 && type.kind === "integer") return '. Compare it first, as in icmp("ne", value, 0)';
  const casts = castsBetween(type, wanted);
  return casts === undefined ? sameNameHint(type, wanted) : `. Convert it with ${casts}`;
}

/** What is wrong with an operand that must have exactly one type. */
export function typeViolation(what: string, value: Value, wanted: Type): Violation {
  return value.type === wanted ? undefined : `${what} must be ${wanted}, but is ${value.type}${hintFor(value, wanted)}`;
}

export function pointerViolation(what: string, value: Value): Violation {
  return value.type.kind === "pointer" ? undefined : `${what} must be a pointer, but is ${value.type}`;
}

export function pairViolation(left: Value, right: Value): Violation {
  if (left.type === right.type) return undefined;
  const leftIsOdd = left.type.kind === "pointer" || left.type === voidType || widthOf(left.type) < widthOf(right.type);
  const hint = leftIsOdd ? hintFor(left, right.type) : hintFor(right, left.type);
  const which = hint.replace("Convert it", `Convert the ${leftIsOdd ? left.type : right.type}`);
  return `the operands must have the same type, but are ${left.type} and ${right.type}${which}`;
}

export function valueViolation(what: string, type: Type): Violation {
  const isValue = type.kind !== "void" && type.kind !== "function" && type.kind !== "label" && type.kind !== "metadata";
  return isValue ? undefined : `${what} cannot have type ${type}`;
}

export function unsizedViolation(what: string, type: Type): Violation {
  if (isSized(type)) return undefined;
  const hint = type.kind === "struct" && type.opaque ? ". Give it fields with setBody first" : "";
  return `${what} must have a size, but ${type} is unsized${hint}`;
}

function takesFastMath(type: Type): boolean {
  if (type.kind === "array") return takesFastMath(type.element);
  if (type.kind !== "struct") return scalarOf(type).kind === "float";
  const [first] = type.fields;
  return (
    type.name === undefined &&
    type.fields.every((field) => field === first) &&
    first !== undefined &&
    scalarOf(first).kind === "float"
  );
}

export function fastMathViolation(instruction: Instruction): Violation {
  const { bits, type } = instruction;
  if ((bits & FAST_MATH_BITS) === 0 || takesFastMath(type)) return undefined;
  return `fast-math flags need a floating-point result, not ${type}`;
}
