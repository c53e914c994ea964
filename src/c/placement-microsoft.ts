// Record layout as Microsoft's compiler does it ("x64 ABI conventions: type and storage layout"). Unlike System V,
// packing never lowers an alignment that was asked for, and a bit-field always takes a whole unit of its type.

import { alignTo } from "../support/alignment.ts";
import type { DataModel } from "../target/data-model.ts";
import { bitsOf, type Member, type Placement } from "./placement.ts";
import type { CRecordType } from "./types.ts";

const EMPTY_SIZE = 32;

export function placeMicrosoft(record: CRecordType, members: readonly Member[], model: DataModel): Placement {
  const { definition } = record;
  const isUnion = record.kind === "union";
  const pragma = definition.pack !== undefined && definition.pack <= model.pointerSize ? definition.pack : undefined;
  const pack = definition.packed ? 8 : bitsOf(pragma) || Number.POSITIVE_INFINITY;

  let size = 0;
  let align = 8;
  let requiredAlign = bitsOf(definition.align);
  /** The size of the unit that the previous member opened, if it was a bit-field, and the bits left in it. */
  let openUnit = 0;
  let spare = 0;

  const offsets = members.map((member) => {
    const { field } = member;
    const width = field.bits;
    if (width === 0 && openUnit === 0) return isUnion ? 0 : size;
    if (width && !isUnion && openUnit === member.size && width <= spare) {
      spare -= width;
      return size - spare - width;
    }

    const demanded = Math.max(member.requiredAlign, bitsOf(field.align));
    const memberAlign = Math.max(field.packed ? 8 : Math.min(member.naturalAlign, pack), demanded);
    if (width === undefined) requiredAlign = Math.max(requiredAlign, demanded);
    if (width === undefined || !isUnion) align = Math.max(align, memberAlign);
    openUnit = width ? member.size : 0;
    spare = openUnit - (width ?? 0);

    const offset = isUnion ? 0 : alignTo(size, memberAlign);
    size = Math.max(size, offset + (width === 0 && !isUnion ? 0 : member.size));
    return offset;
  });

  size = alignTo(size, align);
  align = Math.max(align, requiredAlign);
  if (requiredAlign > 0) size = alignTo(size, Math.max(Math.min(align, pack), requiredAlign));
  if (size === 0) size = requiredAlign >= EMPTY_SIZE ? align : EMPTY_SIZE;
  return { offsets, size, align, unadjustedAlign: align, requiredAlign };
}
