// The size, alignment and member offsets of C types on a target.

import { alignTo } from "../support/alignment.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { getTarget, type Target } from "../target/target.ts";
import { checkCType } from "./constructors.ts";
import { bitsOf, type Member } from "./placement.ts";
import { placeMicrosoft } from "./placement-microsoft.ts";
import { placeSystemV } from "./placement-sysv.ts";
import { integerBits, resolveType, unavailable } from "./resolve.ts";
import { spell } from "./spell.ts";
import {
  type CField,
  type CFloatType,
  type CRecordDefinition,
  type CRecordType,
  type CType,
  isInteger,
  isRecord,
} from "./types.ts";

/** The layout of a struct or union on one target. */
export interface CRecordLayout {
  /** The size, with its padding. */
  readonly size: number;
  /** The alignment. */
  readonly align: number;
  /** The alignment that comes from the members alone. Arm's calling conventions use this one. */
  readonly unadjustedAlign: number;
  /** @internal Under Microsoft's rules, the alignment that attributes demand and packing cannot lower; else 0. */
  readonly requiredAlign: number;
  /** Every member in order, unnamed ones included. */
  readonly fields: readonly CFieldLayout[];
}

/** A member with its offset and size. */
export interface CFieldLayout extends CField {
  /** The offset of the byte in which it starts. */
  readonly offset: number;
  /**
   * Its offset in bits. Within a byte, bits count from the least significant, or on a big-endian target from the most
   * significant.
   */
  readonly offsetBits: number;
  /** The width of a bit-field, or the size of any other member (0 for a flexible array). */
  readonly sizeBits: number;
}

/** Bit offsets have to stay exact as numbers. */
const MAX_SIZE = 2 ** 49;
const FLOAT_SIZES = { _Float16: 2, __fp16: 2, __bf16: 2, float: 4, double: 8, __float128: 16 } as const;

const layouts = new WeakMap<Target, WeakMap<CRecordDefinition, CRecordLayout>>();

/**
 * C's `sizeof`, in bytes.
 *
 * @example
 * sizeOf(c.long, "x86_64-pc-windows-msvc"); // 4
 */
export function sizeOf(type: CType, target: string | Target): number {
  return measure(checkCType("sizeOf", type), getTarget(target));
}

/** C's `_Alignof`, in bytes. It is always a power of two. */
export function alignOf(type: CType, target: string | Target): number {
  return usable(alignment(checkCType("alignOf", type), getTarget(target), true));
}

/** The alignment without any that typedefs give to the type or its elements, which is how calls see it. */
export function naturalAlignOf(type: CType, target: Target): number {
  return usable(alignment(type, target, false));
}

/**
 * Under `ms_struct`, a bit-field of a wide `_BitInt` gives its record an alignment such as 24. Clang lays members out by
 * that number, but aligns objects to the power of two below it.
 */
function usable(align: number): number {
  return 2 ** Math.floor(Math.log2(align));
}

/**
 * Lays out a struct or union. The result is cached.
 *
 * @example
 * const flags = c.struct("flags", { on: { type: c.int, bits: 1 }, level: { type: c.int, bits: 7 } });
 * layoutOf(flags, "aarch64-linux-gnu").fields[1].offsetBits; // 1
 */
export function layoutOf(type: CType, target: string | Target): CRecordLayout {
  const machine = getTarget(target);
  const record = resolveType(checkCType("layoutOf", type), machine);
  if (record.kind === "unsupported") throw record.error;
  if (!isRecord(record)) throw new UsageError(`layoutOf needs a struct or union, not '${spell(type)}'.`);
  return recordLayout(record, machine);
}

/** `layoutOf` for a caller that has checked its arguments. */
export function recordLayout(record: CRecordType, target: Target): CRecordLayout {
  let known = layouts.get(target);
  if (!known) {
    known = new WeakMap();
    layouts.set(target, known);
  }
  let layout = known.get(record.definition);
  if (!layout) {
    layout = computeLayout(record, target);
    known.set(record.definition, layout);
  }
  return layout;
}

function computeLayout(record: CRecordType, target: Target): CRecordLayout {
  const { fields, error } = record.definition;
  if (error) throw error;
  if (!fields) throw new UsageError(`'${spell(record)}' is only declared, so it has no size or members.`);
  const members = fields.map((field) => measureMember(field, target));
  const place = target.dataModel.recordLayout === "microsoft" ? placeMicrosoft : placeSystemV;
  const placed = place(record, members, target.dataModel);
  return {
    size: checkSize(placed.size / 8, record),
    align: placed.align / 8,
    unadjustedAlign: placed.unadjustedAlign / 8,
    requiredAlign: placed.requiredAlign / 8,
    fields: members.map(({ field, size }, index) => {
      const offsetBits = placed.offsets[index];
      return { ...field, offset: Math.floor(offsetBits / 8), offsetBits, sizeBits: field.bits ?? size };
    }),
  };
}

function measureMember(field: CField, target: Target): Member {
  const { type, bits } = field;
  const isFlexible = type.kind === "array" && type.length === undefined;
  const size = isFlexible ? 0 : measure(type, target) * 8;
  if (bits !== undefined && isInteger(type) && bits > integerBits(type, target)) {
    const name = field.name === undefined ? "An unnamed bit-field" : `Bit-field '${field.name}'`;
    throw new UsageError(`${name} has ${bits} bits, more than '${spell(type)}' has on ${target.name}.`);
  }

  let element = type;
  let hasAttribute = type.typedefAlign !== undefined;
  while (element.kind === "array") {
    element = element.element;
    hasAttribute ||= element.typedefAlign !== undefined;
  }
  if ("definition" in element) hasAttribute ||= element.definition.align !== undefined;

  const align = alignment(type, target, true) * 8;
  const inherited = isRecord(element) ? bitsOf(recordLayout(element, target).requiredAlign) : 0;
  const isScalar = element.kind === "integer" || element.kind === "float";
  return {
    field,
    size,
    align,
    naturalAlign: type.typedefAlign ? alignment({ ...type, typedefAlign: undefined }, target, true) * 8 : align,
    requiredAlign: Math.max(hasAttribute ? align : 0, inherited),
    scalarSize: isScalar ? measure(element, target) * 8 : 0,
  };
}

/** `sizeOf` for a caller that has checked its arguments. */
export function measure(written: CType, target: Target): number {
  const type = resolveType(written, target);
  const model = target.dataModel;
  switch (type.kind) {
    case "bool":
      return 1;
    case "integer":
      return integerBits(available(type, target), target) / 8;
    case "bitint":
      return alignTo(type.bits / 8, alignment(type, target, false));
    case "float":
      return floatSize(available(type, target), target);
    case "pointer":
      return model.pointerSize;
    case "complex":
      return 2 * measure(type.element, target);
    case "vector":
      return powerOfTwoCeiling(type.length * measure(type.element, target));
    case "atomic": {
      const size = measure(type.value, target);
      return size <= model.maxAtomicPromoteSize ? powerOfTwoCeiling(size) : size;
    }
    case "array": {
      if (type.length === undefined) break;
      const size = checkSize(type.length * measure(type.element, target), type);
      const isRounded = model.recordLayout !== "microsoft" || model.pointerSize === 8;
      return isRounded ? alignTo(size, alignment(type.element, target, true)) : size;
    }
    case "struct":
    case "union":
      return recordLayout(type, target).size;
    case "unsupported":
      throw type.error;
  }
  throw new UsageError(`'${spell(type)}' has no size.`);
}

function alignment(written: CType, target: Target, withTypedefs: boolean): number {
  if (withTypedefs && written.typedefAlign !== undefined) return written.typedefAlign;
  if (written.kind === "enum" && written.definition.align !== undefined) return written.definition.align;
  const type = resolveType(written, target);
  const model = target.dataModel;
  switch (type.kind) {
    case "integer": {
      const size = measure(type, target);
      if (size === 16) return model.int128Align;
      return size === 8 ? model.longLongAlign : size;
    }
    case "bitint":
      return Math.min(powerOfTwoCeiling(available(type, target).bits / 8), model.maxBitIntAlign);
    case "float":
      if (type.name === "long double") return model.longDoubleAlign;
      if (available(type, target).name === "__float128") return model.float128Align;
      return type.name === "double" ? model.doubleAlign : measure(type, target);
    case "complex":
    case "array":
      return alignment(type.element, target, withTypedefs);
    case "vector":
      return Math.min(measure(type, target), model.maxVectorAlign);
    case "atomic": {
      const size = measure(type.value, target);
      const isPromoted = size > 0 && size <= model.maxAtomicPromoteSize;
      return isPromoted ? powerOfTwoCeiling(size) : alignment(type.value, target, withTypedefs);
    }
    case "struct":
    case "union":
      return recordLayout(type, target).align;
    default:
      return measure(type, target);
  }
}

function floatSize(type: CFloatType, target: Target): number {
  return type.name === "long double" ? target.dataModel.longDoubleSize : FLOAT_SIZES[type.name];
}

function available<T extends CType>(type: T, target: Target): T {
  const reason = unavailable(type, target);
  if (reason) throw new UnsupportedError(`${reason}.`);
  return type;
}

function checkSize(size: number, type: CType): number {
  if (size <= MAX_SIZE) return size;
  throw new UnsupportedError(`'${spell(type)}' is larger than 2^49 bytes.`);
}

function powerOfTwoCeiling(value: number): number {
  let power = 1;
  while (power < value) power *= 2;
  return power;
}
