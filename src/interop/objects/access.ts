// The accesses that are more than a load or a store: bit-fields and `_Atomic` objects.

import { load, type Place, store, targetOf, temporary, wholeInteger } from "../../abi/emit/memory.ts";
import { valueType } from "../../abi/ir-types.ts";
import { isPowerOfTwo } from "../../abi/shapes.ts";
import type { Builder } from "../../build/builder.ts";
import { type CFieldLayout, sizeOf } from "../../c/layout.ts";
import { namedMembers } from "../../c/members.ts";
import { isSigned } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import { type CType, isRecord } from "../../c/types.ts";
import { type IntegerType, intType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UnsupportedError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";

/** Where a bit-field lies in the bytes through which it is accessed. */
export interface BitRange {
  /** How many bytes those are. */
  readonly size: number;
  /** Its first bit, counted as `offsetBits` is. */
  readonly start: number;
  readonly bits: number;
}

/** Some bytes of a record. */
interface Span {
  readonly offset: number;
  readonly size: number;
}

/** The bytes that hold some bit of a member. */
export function bytesOf({ offset, offsetBits, sizeBits }: CFieldLayout): Span {
  return { offset, size: Math.ceil((offsetBits + sizeBits) / 8) - offset };
}

/**
 * The aligned unit of a bit-field's declared type, which is the width that a device register expects (AAPCS, 8.1.8.5).
 * There is none if it would leave the record, or take in an ordinary member that lies beside the field.
 */
export function containerOf(record: CType, field: CFieldLayout, target: Target): Span | undefined {
  const size = sizeOf(field.type, target);
  const unit = { offset: field.offset - (field.offset % size), size };
  const own = bytesOf(field);
  const end = (span: Span) => span.offset + span.size;
  const overlap = (a: Span, b: Span) => a.offset < end(b) && b.offset < end(a);
  if (!isRecord(record) || end(own) > end(unit) || end(unit) > sizeOf(record, target)) return undefined;
  const ordinary = [...namedMembers(record, target).values()].filter(({ bits }) => bits === undefined).map(bytesOf);
  return ordinary.some((span) => overlap(span, unit) && !overlap(span, own)) ? undefined : unit;
}

/** How far the field is from the least significant bit, once its bytes are read as one integer. */
function shiftOf(b: Builder, { size, start, bits }: BitRange): number {
  return targetOf(b).bigEndian ? size * 8 - start - bits : start;
}

export function loadBitField(b: Builder, place: Place, type: CType, range: BitRange): Value {
  const target = targetOf(b);
  const unit = load(b, intType(range.size * 8), place);
  const shift = shiftOf(b, range);
  const field = b.intCast(shift === 0 ? unit : b.lshr(unit, shift), intType(range.bits), { signed: false });
  return b.intCast(field, valueType(type, target), { signed: isSigned(type, target) });
}

export function storeBitField(b: Builder, place: Place, range: BitRange, value: Value): void {
  const unit = intType(range.size * 8);
  const shift = shiftOf(b, range);
  const field = b.intCast(b.intCast(value, intType(range.bits), { signed: false }), unit, { signed: false });
  if (range.bits === unit.bits) {
    store(b, field, place);
    return;
  }
  const others = BigInt.asUintN(unit.bits, ~(((1n << BigInt(range.bits)) - 1n) << BigInt(shift)));
  store(b, b.or(b.and(load(b, unit, place), others), shift === 0 ? field : b.shl(field, shift)), place);
}

function atomicUnit(b: Builder, type: CType): IntegerType {
  const target = targetOf(b);
  const size = sizeOf(type, target);
  if (isPowerOfTwo(size)) return wholeInteger(type, target);
  throw new UnsupportedError(
    `'${spell(type)}' has ${size} bytes, which LLVM cannot access atomically. Give its address to __atomic_load or __atomic_store.`,
  );
}

/** A private copy of an `_Atomic` object, read as C reads it. */
export function loadAtomic(b: Builder, { address, align, volatile }: Place, type: CType): Place {
  const unit = atomicUnit(b, type);
  const copy = temporary(b, type, "atomic");
  store(b, b.load(unit, address, { align, volatile, ordering: "seq_cst" }), copy);
  return copy;
}

export function storeAtomic(b: Builder, { address, align, volatile }: Place, type: CType, from: Place): void {
  b.store(load(b, atomicUnit(b, type), from), address, { align, volatile, ordering: "seq_cst" });
}
