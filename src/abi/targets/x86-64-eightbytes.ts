// The IR type that carries an eightbyte. The ABI fixes only the register; these are the types that Clang chooses, from
// the object's own IR type where it can.
import { recordLayout, sizeOf } from "../../c/layout.ts";
import { resolveType } from "../../c/resolve.ts";
import { type CType, isRecord } from "../../c/types.ts";
import { structType, vectorType } from "../../ir/compound-types.ts";
import type { DataLayout } from "../../ir/data-layout.ts";
import { double, float, fp128, half, i64, intType, type Type } from "../../ir/types.ts";
import { alignTo } from "../../support/alignment.ts";
import type { Target } from "../../target/target.ts";
import { dataLayoutOf, valueType } from "../ir-types.ts";
import { singleElement } from "../shapes.ts";
import { isInt128Vector } from "./x86-64-classes.ts";

/**
 * The scalar that starts at `offset` in an IR type. Offsets in the padding after an array wrap around into it, as they
 * do in Clang. Past the end of a struct there is nothing, unless `wrapsPastEnd`.
 */
function scalarAt(type: Type, offset: number, layout: DataLayout, wrapsPastEnd: boolean): Type | undefined {
  if (type.kind === "array") {
    const step = layout.sizeOf(type.element);
    return step === 0 ? undefined : scalarAt(type.element, offset % step, layout, wrapsPastEnd);
  }
  if (type.kind !== "struct") return offset === 0 ? type : undefined;
  if (!wrapsPastEnd && offset >= layout.sizeOf(type)) return undefined;
  const index = type.fields.findLastIndex((_, field) => layout.offsetOf(type, field) <= offset);
  if (index < 0) return undefined;
  return scalarAt(type.fields[index], offset - layout.offsetOf(type, index), layout, wrapsPastEnd);
}

/** Whether the bits from `start` to `end` of an object are all padding. */
function isPadding(written: CType, start: number, end: number, target: Target): boolean {
  const type = resolveType(written, target);
  if (type.kind === "array" && type.length === undefined) return true;
  if (sizeOf(type, target) * 8 <= start) return true;
  const isPaddingAt = (part: CType, offset: number) =>
    offset >= end || isPadding(part, Math.max(start - offset, 0), end - offset, target);
  if (isRecord(type))
    return recordLayout(type, target).fields.every((field) => isPaddingAt(field.type, field.offsetBits));
  if (type.kind !== "array") return false;
  const step = sizeOf(type.element, target) * 8;
  return Array.from({ length: type.length ?? 0 }).every((_, index) => isPaddingAt(type.element, index * step));
}

/** The type for an INTEGER eightbyte; or `i128`, which stands for both. */
export function integerEightbyte(type: CType, offset: number, target: Target): Type {
  const found = scalarAt(valueType(type, target), offset, dataLayoutOf(target), false);
  if (found?.kind === "pointer") return found;
  if (found?.kind === "integer") {
    const { bits } = found;
    if (bits === 64 || bits === 128) return found;
    if ([8, 16, 32].includes(bits) && isPadding(type, offset * 8 + bits, offset * 8 + 64, target)) return found;
  }
  return intType(Math.min(sizeOf(type, target) - offset, 8) * 8);
}

/** The type for an SSE eightbyte. */
export function sseEightbyte(type: CType, offset: number, target: Target): Type {
  const size = sizeOf(type, target) - offset;
  const floatAt = (position: number) => {
    if (position >= size) return undefined;
    const found = scalarAt(valueType(type, target), offset + position, dataLayoutOf(target), true);
    return found?.kind === "float" ? found : undefined;
  };
  const first = floatAt(0);
  if (!first || first === double) return double;
  const second = floatAt(dataLayoutOf(target).sizeOf(first)) ?? (first.bits === 16 ? floatAt(4) : undefined);
  if (!second) return first;
  if (first === float && second === float) return vectorType(float, 2);
  if (first.bits === 16 && second.bits === 16) return vectorType(first, floatAt(4) ? 4 : 2);
  return first.bits === 16 || second.bits === 16 ? vectorType(half, 4) : double;
}

/** The type for an object that fills one vector register. */
export function wholeVector(type: CType, target: Target): Type {
  const inner = singleElement(type, target) ?? type;
  const eightbytes = sizeOf(type, target) / 8;
  if (isInt128Vector(inner, target)) return vectorType(i64, eightbytes);
  const irType = valueType(inner, target);
  return irType.kind === "vector" || irType === fp128 ? irType : vectorType(double, eightbytes);
}

/** A struct of two eightbytes, with the first widened if the second would otherwise not start at offset 8. */
export function eightbytePair(low: Type, high: Type, target: Target): Type {
  const layout = dataLayoutOf(target);
  if (alignTo(layout.sizeOf(low), layout.alignOf(high)) === 8) return structType([low, high]);
  return structType([low === half || low === float ? double : i64, high]);
}
