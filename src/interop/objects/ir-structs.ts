// Between a C record and an IR struct value that has the same layout.
import { dataLayoutOf, memoryType } from "../../abi/ir-types.ts";
import { recordLayout, sizeOf } from "../../c/layout.ts";
import { resolveType } from "../../c/resolve.ts";
import { type CType, isRecord } from "../../c/types.ts";
import { i1, i8, type Type } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";

/** A scalar, or with no type the bytes of a union or of bit-fields, which any scalars may stand for. */
interface Leaf {
  readonly type: Type | undefined;
  readonly offset: number;
  readonly size: number;
}

/** Why values of an IR type cannot stand for objects of a C type, or undefined if they can. */
export function layoutDifference(irType: Type, type: CType, target: Target): string | undefined {
  if (irType === memoryType(type, target)) return undefined;
  const isSized = irType.kind === "array" || (irType.kind === "struct" && !irType.opaque);
  if (!isSized) return `${irType} is not a struct or an array`;
  const [irSize, size] = [dataLayoutOf(target).sizeOf(irType), sizeOf(type, target)];
  if (irSize !== size) return `${irType} has ${irSize} bytes, not ${size}`;

  const given = irLeaves(irType, 0, target);
  const byOffset = new Map(given.map((leaf) => [leaf.offset, leaf.type === i1 ? i8 : leaf.type]));
  const covered = new Uint8Array(size);
  for (const leaf of given) covered.fill(1, leaf.offset, leaf.offset + leaf.size);
  for (const { type: wanted, offset, size: length } of cLeaves(type, 0, target)) {
    const found = byOffset.get(offset);
    if (wanted && found !== wanted) return `C has ${wanted} at byte ${offset}, where it has ${found ?? "no field"}`;
    const gap = covered.subarray(offset, offset + length).indexOf(0);
    if (gap >= 0) return `C has data at byte ${offset + gap}, where it has padding`;
  }
  return undefined;
}

function irLeaves(type: Type, offset: number, target: Target): Leaf[] {
  const layout = dataLayoutOf(target);
  if (type.kind === "struct") {
    return type.fields.flatMap((field, index) => irLeaves(field, offset + layout.offsetOf(type, index), target));
  }
  if (type.kind !== "array") return [{ type, offset, size: layout.storeSizeOf(type) }];
  const stride = layout.sizeOf(type.element);
  return Array.from({ length: type.length }, (_, at) => irLeaves(type.element, offset + at * stride, target)).flat();
}

function cLeaves(written: CType, offset: number, target: Target): Leaf[] {
  const type = resolveType(written, target);
  if (type.kind === "array") {
    const stride = sizeOf(type.element, target);
    return Array.from({ length: type.length ?? 0 }, (_, at) =>
      cLeaves(type.element, offset + at * stride, target),
    ).flat();
  }
  if (!isRecord(type)) return irLeaves(memoryType(type, target), offset, target);
  const leaves = recordLayout(type, target).fields.flatMap((field): Leaf[] => {
    if (field.bits === undefined) return cLeaves(field.type, offset + field.offset, target);
    const size = Math.ceil((field.offsetBits + field.bits) / 8) - field.offset;
    return field.name === undefined ? [] : [{ type: undefined, offset: offset + field.offset, size }];
  });
  return type.kind === "union" ? leaves.map((leaf) => ({ ...leaf, type: undefined })) : leaves;
}
