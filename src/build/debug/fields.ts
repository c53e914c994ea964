// Computes the field offsets of a struct or union.

import type { DataLayout } from "../../ir/data-layout.ts";
import type { StructType } from "../../ir/types.ts";
import { alignTo } from "../../support/alignment.ts";
import { UsageError } from "../../support/errors.ts";
import { checkOptions } from "../../support/options.ts";
import { checkCount } from "./nodes.ts";
import type { DebugTemplateParams } from "./templates.ts";
import { type DebugType, requireSize } from "./type.ts";
import type { DebugDeclaration } from "./unit.ts";

/** A field of a struct or union. */
export interface DebugField {
  /**
   * Its name. Omit it for an anonymous struct or union; a debugger shows its fields as fields of the enclosing type.
   */
  name?: string;
  /** Its type. */
  type: DebugType;
  /** Its offset in bytes. Defaults to the next offset that satisfies its alignment. */
  offset?: number;
  /** The offset of a bit-field in bits, used instead of `offset`. */
  offsetBits?: number;
  /** The width of a bit-field. */
  bits?: number;
  /** The line that declares it. */
  line?: number;
}

/** The fields of a struct or union: types by name, as in `{ x: int, y: int }`, or a list. */
export type DebugFields = Readonly<Record<string, DebugType>> | readonly DebugField[];

/** The memory layout of a struct or union. By default it is laid out like an IR struct with the same fields. */
export interface DebugLayoutOptions {
  /**
   * The IR struct type that represents it, with one field for each of its fields. It supplies the offsets, size and
   * alignment.
   */
  layout?: StructType;
  /** Its size. */
  size?: number;
  /** Its alignment. */
  align?: number;
}

/** Options of a struct or union. */
export interface DebugRecordOptions extends DebugDeclaration, DebugLayoutOptions {
  /** The template arguments of a generic type. */
  templateParams?: DebugTemplateParams;
}

export interface Placement {
  readonly fields: readonly { field: DebugField; offsetBits: number; sizeBits: number }[];
  readonly size: number;
  readonly align: number;
}

export const LAYOUT_KEYS = ["layout", "size", "align"];
const FIELD_KEYS = ["name", "type", "offset", "offsetBits", "bits", "line"];

function checkLayout(layout: StructType, count: number): void {
  if (layout?.kind === "struct" && layout.fields?.length === count) return;
  throw new UsageError(`"layout" must be an IR struct with ${count} fields, one for each described, but is ${layout}.`);
}

export function placeFields(
  isUnion: boolean,
  fields: readonly DebugField[],
  options: DebugLayoutOptions,
  dataLayout: DataLayout,
): Placement {
  const { layout } = options;
  if (layout !== undefined) checkLayout(layout, fields.length);
  let [nextBit, endBit, align] = [0, 0, 1];
  const placed = fields.map((field, index) => {
    const { name = "", type, offset = layout && dataLayout.offsetOf(layout, index), bits } = field;
    checkOptions(`The field "${name}"`, field, FIELD_KEYS);
    const typeBits = requireSize(`The type of the field "${name}"`, type) * 8;
    const given = field.offsetBits ?? (offset === undefined ? undefined : offset * 8);
    if (bits !== undefined && given === undefined && !isUnion) {
      throw new UsageError(`The bit-field "${name}" needs "offsetBits", since languages place bit-fields differently.`);
    }
    const offsetBits = checkCount(`The offset of "${name}"`, given ?? (isUnion ? 0 : alignTo(nextBit, type.align * 8)));
    const sizeBits = checkCount(`The width of "${name}"`, bits ?? typeBits, typeBits);
    nextBit = offsetBits + sizeBits;
    endBit = Math.max(endBit, nextBit);
    align = Math.max(align, type.align);
    return { field, offsetBits, sizeBits };
  });

  align = Math.max(1, checkCount("An alignment", options.align ?? (layout ? dataLayout.alignOf(layout) : align)));
  const size = checkCount("A size", options.size ?? (layout ? dataLayout.sizeOf(layout) : alignTo(endBit / 8, align)));
  if (size * 8 < endBit)
    throw new UsageError(`The fields take ${Math.ceil(endBit / 8)} bytes, but the size is ${size}.`);
  return { fields: placed, size, align };
}
