// Record layout by the System V rules (AMD64 ABI 3.1.2, AAPCS64 10.1.8), with GCC's `ms_struct` variant of them.

import { alignTo } from "../support/alignment.ts";
import type { DataModel } from "../target/data-model.ts";
import { bitsOf, type Member, type Placement } from "./placement.ts";
import type { CRecordType } from "./types.ts";

export function placeSystemV(record: CRecordType, members: readonly Member[], model: DataModel): Placement {
  const { definition } = record;
  const msStruct = definition.rules ? definition.rules === "ms" : model.recordLayout === "ms-struct";
  const placer = new Placer(record, msStruct, model.unnamedBitFieldsAlign);
  const offsets = members.map((member) => placer.place(member));
  const align = Math.max(placer.align, bitsOf(definition.align));
  return { offsets, size: alignTo(placer.end, align), align, unadjustedAlign: placer.align, requiredAlign: 0 };
}

class Placer {
  /** The end of the last member or storage unit, always a whole byte. */
  end = 0;
  align = 8;
  /** The bits before `end` that a following bit-field may take. */
  private spare = 0;
  /** Under `ms_struct`, the size of the unit that the previous member opened, if it was a bit-field. */
  private openUnit = 0;

  private readonly isUnion: boolean;
  private readonly packed: boolean;
  private readonly pack: number;
  private readonly msStruct: boolean;
  private readonly unnamedBitFieldsAlign: boolean;

  constructor({ kind, definition }: CRecordType, msStruct: boolean, unnamedBitFieldsAlign: boolean) {
    this.isUnion = kind === "union";
    this.packed = definition.packed ?? false;
    this.pack = bitsOf(definition.pack) || Number.POSITIVE_INFINITY;
    this.msStruct = msStruct;
    this.unnamedBitFieldsAlign = unnamedBitFieldsAlign;
  }

  place(member: Member): number {
    const width = member.field.bits;
    if (width === undefined) return this.placeWhole(member);
    return this.msStruct ? this.placeInUnit(member, width) : this.placeBits(member, width);
  }

  private placeWhole({ field, size, align: typeAlign, scalarSize }: Member): number {
    const sizeAligns = this.msStruct && Number.isInteger(Math.log2(scalarSize));
    const natural = this.packed || field.packed ? 8 : Math.max(typeAlign, sizeAligns ? scalarSize : 0);
    const align = Math.min(Math.max(natural, bitsOf(field.align)), this.pack);
    const offset = this.isUnion ? 0 : alignTo(this.end, align);
    this.end = Math.max(this.end, offset + size);
    this.align = Math.max(this.align, align);
    this.spare = 0;
    this.openUnit = 0;
    return offset;
  }

  /** A bit-field takes the next free bits, unless it would then cross a boundary of its type. */
  private placeBits({ field, size, align: typeAlign }: Member, width: number): number {
    const explicit = bitsOf(field.align);
    const hasPragma = Number.isFinite(this.pack);
    let align = Math.max(typeAlign, explicit);
    if (width > 0 && hasPragma) align = Math.min(align, this.pack);
    else if (width > 0 && (this.packed || field.packed)) align = Math.max(1, explicit);

    let offset = this.isUnion ? 0 : this.end - this.spare;
    const crosses = !hasPragma && (offset % align) + width > size;
    if (width === 0 || crosses) offset = alignTo(offset, align);
    else if (explicit > 0 && explicit <= this.pack) offset = alignTo(offset, explicit);

    this.end = Math.max(this.end, alignTo(offset + width, 8));
    this.spare = this.end - (offset + width);
    if (field.name !== undefined || this.unnamedBitFieldsAlign) this.align = Math.max(this.align, align);
    return offset;
  }

  /** Under `ms_struct`, bit-fields share a whole unit of their type, and only with types of the same size. */
  private placeInUnit({ field, size }: Member, width: number): number {
    if (this.isUnion) {
      this.end = Math.max(this.end, width > 0 ? size : 8);
      return 0;
    }
    const isIgnored = width === 0 && this.openUnit === 0;
    let align = Math.max(isIgnored ? 1 : size, bitsOf(field.align));
    if (width > 0) align = Math.min(align, this.pack);
    this.align = Math.max(this.align, align);
    if (this.openUnit !== size || this.spare < width) this.spare = 0;

    let offset = this.end - this.spare;
    if (width === 0 || this.spare === 0) {
      offset = alignTo(offset, align);
      this.spare = width === 0 ? 0 : size;
      this.end = offset + this.spare;
    }
    this.spare -= width;
    this.openUnit = width === 0 ? 0 : size;
    return offset;
  }
}
