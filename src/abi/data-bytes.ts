// Checks whether an IR value can hold all the data of a C object. Clang gives a union the IR type of one member, which
// loses any data that the other members keep in that member's padding.
import { recordLayout, sizeOf } from "../c/layout.ts";
import { floatFormat, resolveType } from "../c/resolve.ts";
import { type CType, isRecord } from "../c/types.ts";
import type { DataLayout } from "../ir/data-layout.ts";
import type { Type } from "../ir/types.ts";
import type { Target } from "../target/target.ts";
import { dataLayoutOf } from "./ir-types.ts";
import { baseElement, RecordMemo, recordTest } from "./shapes.ts";

/** A set of an object's bytes, one to a bit. */
type Bytes = bigint;

/** Beyond this size the bytes are not counted, and some are taken to be lost. */
const LARGEST_COUNTED = 4096;

const hasUnionMember = recordTest((fields) => fields.some(({ type }) => holdsUnion(baseElement(type))));

function holdsUnion(type: CType): boolean {
  return type.kind === "union" || hasUnionMember(type);
}

/** Whether the bytes of `type` from `start` to `end` hold data that `irType`, placed at `start`, would leave behind. */
export function losesData(type: CType, irType: Type, target: Target, start = 0, end?: number): boolean {
  if (!holdsUnion(type)) return false;
  const size = sizeOf(type, target);
  if (size > LARGEST_COUNTED) return true;
  const wanted = (dataBytes(type, target) >> BigInt(start)) & run((end ?? size) - start);
  return (wanted & ~carriedBytes(irType, dataLayoutOf(target))) !== 0n;
}

function run(length: number): Bytes {
  return (1n << BigInt(length)) - 1n;
}

function repeated(element: Bytes, stride: number, count: number): Bytes {
  let bytes = 0n;
  for (let index = 0; index < count && element !== 0n; index++) bytes |= element << BigInt(index * stride);
  return bytes;
}

const knownData = new RecordMemo<Bytes>();

function dataBytes(written: CType, target: Target): Bytes {
  const type = resolveType(written, target);
  if (type.kind === "array") {
    if (!type.length) return 0n;
    return repeated(dataBytes(type.element, target), sizeOf(type.element, target), type.length);
  }
  if (type.kind === "complex") return repeated(dataBytes(type.element, target), sizeOf(type.element, target), 2);
  if (type.kind === "vector") return run(type.length * sizeOf(type.element, target));
  if (type.kind === "atomic") return dataBytes(type.value, target);
  if (type.kind === "float" && floatFormat(type, target) === "x86_fp80") return run(10);
  if (!isRecord(type)) return run(sizeOf(type, target));
  return knownData.get(type, target, 0, () => {
    let bytes = 0n;
    for (const { type: member, name, bits, offset, offsetBits } of recordLayout(type, target).fields) {
      if (bits === undefined) bytes |= dataBytes(member, target) << BigInt(offset);
      else if (name !== undefined) bytes |= run(Math.ceil((offsetBits + bits) / 8) - offset) << BigInt(offset);
    }
    return bytes;
  });
}

function carriedBytes(type: Type, layout: DataLayout): Bytes {
  if (layout.sizeOf(type) === 0) return 0n;
  if (type.kind === "array") {
    return repeated(carriedBytes(type.element, layout), layout.sizeOf(type.element), type.length);
  }
  if (type.kind !== "struct") return run(layout.storeSizeOf(type));
  let bytes = 0n;
  for (const [index, field] of type.fields.entries()) {
    bytes |= carriedBytes(field, layout) << BigInt(layout.offsetOf(type, index));
  }
  return bytes;
}
