// Conversions between scalar types (C23 6.3.1).
import { temporary } from "../../abi/emit/memory.ts";
import type { Expression } from "../../c/syntax/tree.ts";
import { type CType, isInteger } from "../../c/types.ts";
import { type FloatType, float, intType, type StructType, scalarOf } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UnsupportedError } from "../../support/errors.ts";
import { emitCondition, isNonZero } from "./conditions.ts";
import { emit, emitEffects, emitValue } from "./expressions.ts";
import type { Frame, Result } from "./frame.ts";
import { isInMemory, load, store } from "./lvalues.ts";

export function emitConversion(f: Frame, operand: Expression, to: CType): Result {
  if (to.kind === "void") return void emitEffects(f, operand);
  if (to.kind === "bool") return emitCondition(f, operand);
  return isInMemory(to) ? emit(f, operand) : convert(f, emitValue(f, operand), operand.type, to);
}

export function convert(f: Frame, value: Value, from: CType, to: CType): Value {
  const { b } = f;
  if (from.kind === "pointer" && to.kind === "pointer") return value;
  if (to.kind === "bool") return isNonZero(f, value, from);
  const { value: type, signed: isToSigned } = f.shape(to);
  if (to.kind === "complex") {
    const parts = from.kind === "complex" ? [0, 1].map((index) => b.extractValue(value, index)) : [value];
    const [real, imaginary] = parts.map((part) =>
      convert(f, part, from.kind === "complex" ? from.element : from, to.element),
    );
    return b.aggregate(type as StructType, [real, imaginary ?? real.type.zero()]);
  }
  if (from.kind === "complex") return convert(f, b.extractValue(value, 0), from.element, to);

  const { signed } = f.shape(from);
  if (from.kind === "pointer") return b.ptrtoint(value, type);
  if (to.kind === "pointer") {
    const address = b.intCast(value, intType(f.target.pointerBits), { signed });
    return address.kind === "int" && address === address.type.zero() ? type.zero() : b.inttoptr(address, type);
  }
  const isFromInteger = isInteger(from.kind === "vector" ? from.element : from);
  const isToInteger = isInteger(to.kind === "vector" ? to.element : to);
  if (isFromInteger && isToInteger) return value.type === type ? value : b.intCast(value, type, { signed });
  if (
    (scalarOf(type).kind === "integer") !== isToInteger ||
    (scalarOf(value.type).kind === "integer") !== isFromInteger
  ) {
    throw new UnsupportedError(`arithmetic on __fp16 is not supported on ${f.target.name}`);
  }
  if (isFromInteger) return signed ? b.sitofp(value, type) : b.uitofp(value, type);
  if (isToInteger) return isToSigned ? b.fptosi(value, type) : b.fptoui(value, type);
  // No instruction goes between the two 16-bit formats.
  const isSameWidth = value.type !== type && value.type.bits === 16 && (type as FloatType).bits === 16;
  return b.floatCast(isSameWidth ? b.fpext(value, float) : value, type);
}

/** A cast of a vector, or `__builtin_bit_cast`. */
export function emitReinterpretation(f: Frame, operand: Expression, to: CType): Result {
  const result = emit(f, operand);
  const [source, destination] = [f.shape(operand.type), f.shape(to)];
  if (source.value === destination.value && !isInMemory(to)) return result;
  const fillsItsBytes = (type: CType) =>
    type.kind === "integer" || (type.kind === "vector" && type.length * f.shape(type.element).size === source.size);
  if (fillsItsBytes(operand.type) && fillsItsBytes(to)) return f.b.bitcast(result as Value, destination.value);
  const place = temporary(f.b, operand.type, undefined, destination.align);
  store(f, place, operand.type, result);
  return load(f, place, to);
}
