// The typing rules of addresses and memory accesses.

import { ConstantInt, ConstantSplat, constantElement } from "../constants.ts";
import { isScalable, isSized } from "../data-layout.ts";
import type { Instruction } from "../instruction.ts";
import { ORDERING_MASK } from "../instruction-bits.ts";
import { ATOMIC_OPERATIONS } from "../opcodes.ts";
import { i32, isScalar, ptr, scalarOf, type Type } from "../types.ts";
import { Constant, type Value } from "../value.ts";
import {
  pairViolation,
  pointerViolation,
  sameShape,
  shapedLike,
  unsizedViolation,
  type Violation,
  widthOf,
} from "./operands.ts";

/** The type that the second and later indices of a `getelementptr` reach, or the error as a string. */
export function gepReach(elementType: Type, indices: readonly Value[]): Type | string {
  let reached = elementType;
  for (let at = 1; at < indices.length; at++) {
    if (reached.kind === "array" || reached.kind === "vector") {
      reached = reached.element;
      continue;
    }
    if (reached.kind !== "struct") {
      if (at > 1 || reached.kind !== "pointer") return `index ${at} steps into ${reached}, which has no elements`;
      return `index 1 steps into ${reached}, which has no elements. Give the type of the value that is pointed to, such as the struct or array, not the pointer's type`;
    }
    const field = fieldNumber(indices[at]);
    if (field === undefined) {
      const found = `${indices[at] instanceof Constant ? "a constant" : "a computed"} ${indices[at].type}`;
      return `index ${at} picks a field of ${reached}, so it must be a constant i32, but is ${found}. Pass a plain number or i32.const(n), or use structGep`;
    }
    if (field >= reached.fields.length)
      return `${reached} has ${reached.fields.length} fields, so there is no field ${field}`;
    reached = reached.fields[field];
  }
  return reached;
}

function fieldNumber(index: Value): number | undefined {
  const type: Type = index.type;
  if (scalarOf(type) !== i32) return undefined;
  if (index instanceof ConstantInt) return Number(index.raw) >>> 0;
  if (type.kind !== "vector" || type.scalable) return undefined;
  const count = index instanceof ConstantSplat || index.kind === "zero" ? 1 : type.length;
  let field: number | undefined;
  for (let lane = 0; lane < count; lane++) {
    const element = constantElement(index, lane);
    if (!(element instanceof ConstantInt) || (lane > 0 && Number(element.unsigned) !== field)) return undefined;
    field = Number(element.unsigned);
  }
  return field;
}

/** The type of a `getelementptr`: a vector of pointers if any operand is a vector. */
export function gepType(pointer: Value, indices: readonly Value[]): Type {
  const type: Type = pointer.type;
  if (type.kind !== "pointer") return type;
  for (const index of indices) if (index.type.kind === "vector") return shapedLike(index.type, type);
  return type;
}

/** The rule of `getelementptr`, for instructions and constant expressions alike. */
export function gepViolation(elementType: Type, pointer: Value, indices: readonly Value[]): Violation {
  if (scalarOf(pointer.type).kind !== "pointer") {
    const hint =
      pointer.type.kind === "struct" || pointer.type.kind === "array" ? ". For a value, use extractValue" : "";
    return `the base must be a pointer, but is ${pointer.type}${hint}`;
  }
  if (indices.length === 0) return undefined;
  for (let at = 0; at < indices.length; at++) {
    const type: Type = indices[at].type;
    if (type.kind === "integer") continue;
    if (scalarOf(type).kind !== "integer") return `an index must be an integer, but one is ${type}`;
    if (!sameShape(type, gepType(pointer, indices))) return "the vector operands must have the same number of lanes";
  }
  const reach = gepReach(elementType, indices);
  if (typeof reach === "string") return reach;
  if (elementType.kind === "struct" && isScalable(elementType))
    return `it cannot index over ${elementType}, which is scalable`;
  return unsizedViolation("the source element type", elementType);
}

/** Whether a `getelementptr` with one index is surely right. That is the commonest form, and needs no list of indices. */
export function isPlainGep(elementType: Type, pointer: Value, index: Value): boolean {
  return isScalar(elementType) && pointer.type === ptr && index.type.kind === "integer";
}

function atomicSizeViolation(type: Type): Violation {
  if (isScalable(type)) return `an atomic access cannot have the scalable type ${type}`;
  const bits = widthOf(scalarOf(type)) * (type.kind === "vector" ? type.length : 1);
  if (bits === 0 || (bits >= 8 && (bits & (bits - 1)) === 0)) return undefined;
  return `the size of an atomic access must be a power of two in whole bytes, but that of ${type} is not`;
}

function accessViolation(instruction: Instruction, type: Type, refused: "acquire" | "release"): Violation {
  if ((instruction.bits & ORDERING_MASK) === 0) return unsizedViolation("the value", type);
  const { ordering } = instruction;
  if (ordering === refused || ordering === "acq_rel") return `it cannot have the ordering ${ordering}`;
  const { kind } = scalarOf(type);
  if (kind !== "integer" && kind !== "float" && kind !== "pointer")
    return `an atomic access takes numbers and pointers, not ${type}`;
  return atomicSizeViolation(type);
}

/** Whether a load or store with these `Instruction.bits` surely meets its rule. It takes no atomic access. */
export function isPlainAccess(value: Type, address: Type, bits = 0): boolean {
  return address.kind === "pointer" && (bits & ORDERING_MASK) === 0 && isSized(value);
}

/** Whether an `alloca` passes {@link allocaViolation}. */
export function isPlainAlloca(allocated: Type, count: Type): boolean {
  return count.kind === "integer" && isSized(allocated);
}

/** The rule of `alloca`. */
export function allocaViolation(instruction: Instruction): Violation {
  const { type } = instruction.first as Value;
  if (type.kind !== "integer") return `the count must be an integer, not ${type}`;
  return unsizedViolation("the type", instruction.detail as Type);
}

/** The rule of `load`. */
export function loadViolation(instruction: Instruction): Violation {
  return (
    pointerViolation("the address", instruction.first as Value) ??
    accessViolation(instruction, instruction.type, "release")
  );
}

/** The rule of `store`. */
export function storeViolation(instruction: Instruction): Violation {
  const type = (instruction.first as Value).type;
  const address = pointerViolation("the address", instruction.second as Value);
  if (address === undefined) return accessViolation(instruction, type, "acquire");
  return type.kind === "pointer" ? `${address}. The value comes first, and then the address` : address;
}

export function cmpxchgViolation(instruction: Instruction): Violation {
  const [pointer, expected, replacement] = instruction.operands;
  const { ordering, failureOrdering } = instruction;
  if (ordering === "unordered") return "it cannot have the ordering unordered";
  if (["unordered", "release", "acq_rel"].includes(failureOrdering))
    return `its failure ordering cannot be ${failureOrdering}`;
  if (expected.type.kind !== "integer" && expected.type.kind !== "pointer")
    return `it takes integers and pointers, not ${expected.type}`;
  return (
    pointerViolation("the address", pointer) ??
    pairViolation(expected, replacement) ??
    atomicSizeViolation(expected.type)
  );
}

export function atomicRmwViolation(instruction: Instruction): Violation {
  const type: Type = instruction.operand(1).type;
  const { domain } = ATOMIC_OPERATIONS[instruction.operation];
  const kind = domain === "any" ? type.kind : scalarOf(type).kind;
  const suits = domain === "any" ? kind === "integer" || kind === "float" || kind === "pointer" : kind === domain;
  if (!suits) return `the operation ${instruction.operation} cannot take ${type}`;
  if (instruction.ordering === "unordered") return "it cannot have the ordering unordered";
  if (instruction.hasFlag("elementwise") && (type.kind !== "vector" || instruction.ordering === "seq_cst")) {
    return "with elementwise, it takes a vector and cannot have the ordering seq_cst";
  }
  return pointerViolation("the address", instruction.operand(0)) ?? atomicSizeViolation(type);
}
