// Variable-length arrays. A length is evaluated where its type is written, and kept for each later use of that type.
import type { Place } from "../../abi/emit/memory.ts";
import { hasVariableSize, type LocalVariable, type VariableLength } from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import { type IntegerType, i8, intType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { emitValue } from "./expressions.ts";
import type { Frame } from "./frame.ts";

function sizeType(f: Frame): IntegerType {
  return intType(f.target.pointerBits);
}

export function lengthAddress(f: Frame, length: VariableLength): Value {
  if (!length.expression) throw new UsageError("Only a prototype can have an array of the length [*].");
  const address = f.lengths.get(length) ?? f.b.alloca(sizeType(f), "length");
  f.lengths.set(length, address);
  return address;
}

export function setLength(f: Frame, length: VariableLength): void {
  if (length.expression) f.b.store(emitValue(f, length.expression), lengthAddress(f, length));
}

/** The size of any type, in bytes. */
export function emitSize(f: Frame, type: CType): Value {
  const { b } = f;
  if (type.kind !== "array" || !hasVariableSize(type)) return sizeType(f).const(f.shape(type).size);
  const { variableLength, length = 0 } = type;
  const count = variableLength ? b.load(sizeType(f), lengthAddress(f, variableLength)) : sizeType(f).const(length);
  return b.mul(count, emitSize(f, type.element), { nuw: true });
}

/** Takes stack space for an array. The statement around its scope gives the space back. */
export function allocateArray(f: Frame, variable: LocalVariable): Place {
  const align = Math.max(variable.align ?? 1, f.unit.shapes.alignOf(variable.type));
  const count = emitSize(f, variable.type);
  const place = { address: f.b.alloca(i8, { count, align, dynamic: true, name: variable.name }), align };
  f.variables.set(variable, place);
  return place;
}
