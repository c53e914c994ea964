// Loads and stores of C objects and their parts. None of them touches a byte outside the object.
import type { Builder } from "../../build/builder.ts";
import { coreOf } from "../../build/core.ts";
import { alignOf, naturalAlignOf, sizeOf } from "../../c/layout.ts";
import { isSigned } from "../../c/resolve.ts";
import { type CType, isInteger } from "../../c/types.ts";
import { type IntegerType, intType, type PointerType, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import { memoryType, valueType } from "../ir-types.ts";
import type { PassingPart } from "../passing.ts";

/** An address, and what is known about it. */
export interface Place {
  readonly address: Value<PointerType>;
  readonly align: number;
  readonly volatile?: boolean;
}

/** The target of the module that a builder works in, which `importC` has made sure of. */
export function targetOf(b: Builder): Target {
  return b.module.target as Target;
}

/** Throws, naming the function and block that are being built. */
export function refuse(b: Builder, problem: string): never {
  const place = coreOf(b).current ? ` (${b.block.describePlace()})` : "";
  throw new UsageError(`${problem}${problem.endsWith("?") ? "" : "."}${place}`);
}

/** The type of an object's value, which is never `_Atomic`. */
export function withoutAtomic(type: CType): CType {
  return type.kind === "atomic" ? type.value : type;
}

/** The alignment that is left some bytes past an address. */
export function alignAfter(align: number, offset: number): number {
  let left = align;
  while (offset % left !== 0) left /= 2;
  return left;
}

export function offsetPlace(b: Builder, place: Place, offset: number): Place {
  if (offset === 0) return place;
  const address = b.ptrAdd(place.address, offset, { inbounds: true });
  return { address, align: alignAfter(place.align, offset), volatile: place.volatile };
}

/** Stack space for an object. */
export function temporary(b: Builder, type: CType, name?: string, leastAlign = 1): Place {
  const target = targetOf(b);
  const align = Math.max(alignOf(type, target), naturalAlignOf(type, target), leastAlign);
  return { address: b.alloca(memoryType(type, target), { align, name }), align };
}

export function copyBytes(b: Builder, to: Place, from: Place, size: number): void {
  if (size === 0 || to.address === from.address) return;
  const volatile = Boolean(to.volatile || from.volatile);
  b.memcpy(to.address, from.address, size, { align: to.align, sourceAlign: from.align, volatile });
}

export function zeroBytes(b: Builder, { address, align, volatile }: Place, size: number): void {
  if (size > 0) b.memset(address, 0, size, { align, volatile });
}

export function load<T extends Type>(b: Builder, type: T, { address, align, volatile }: Place): Value<T> {
  return b.load(type, address, { align, volatile });
}

export function store(b: Builder, value: Value, { address, align, volatile }: Place): void {
  b.store(value, address, { align, volatile });
}

/** A larger constant or loaded aggregate is stored whole, to keep the code short. */
const MAX_FIELDS_STORED = 64;

/**
 * Stores any value, and an aggregate field by field. LLVM 22 misreads a struct argument that is stored whole on RISC-V
 * and Arm, and its fast instruction selector gives up on any such store.
 */
export function storeValue(b: Builder, value: Value, place: Place): void {
  const { type } = value;
  const { dataLayout } = b.module;
  if (type.kind === "struct") {
    for (let index = 0; index < type.fields.length; index++) {
      storeValue(b, b.extractValue(value, index), offsetPlace(b, place, dataLayout.offsetOf(type, index)));
    }
  } else if (type.kind === "array" && (type.length <= MAX_FIELDS_STORED || value.kind === "argument")) {
    for (let index = 0; index < type.length; index++) {
      storeValue(b, b.extractValue(value, index), offsetPlace(b, place, index * dataLayout.sizeOf(type.element)));
    }
  } else {
    const whole = accessType(b, type);
    store(b, whole === type ? value : b.zext(value, whole), place);
  }
}

/** The integer that fills an object, which for `_Bool` and `_BitInt` is wider than its value. */
export function wholeInteger(type: CType, target: Target): IntegerType {
  return intType(sizeOf(type, target) * 8);
}

export function loadScalar(b: Builder, place: Place, written: CType): Value {
  const target = targetOf(b);
  const type = withoutAtomic(written);
  if (!isInteger(type)) return load(b, valueType(type, target), place);
  return b.intCast(load(b, wholeInteger(type, target), place), valueType(type, target), { signed: false });
}

export function storeScalar(b: Builder, place: Place, written: CType, value: Value): void {
  const target = targetOf(b);
  const type = withoutAtomic(written);
  const signed = isSigned(type, target);
  store(b, isInteger(type) ? b.intCast(value, wholeInteger(type, target), { signed }) : value, place);
}

/** LLVM leaves the spare bits of a stored `i1` or `i17` open, so such a part is accessed as whole bytes. */
function accessType(b: Builder, irType: Type): Type {
  const isRagged = irType.kind === "integer" && irType.bits % 8 !== 0;
  return isRagged ? intType(b.module.dataLayout.sizeOf(irType) * 8) : irType;
}

function scratch(b: Builder, type: Type): Place {
  const align = b.module.dataLayout.preferredAlignOf(type);
  return { address: b.alloca(type, { align, name: "coerce" }), align };
}

/**
 * Reads some bytes of an object of `size` bytes as another type. A part that reaches past the end goes through a
 * larger copy, which puts the bytes where the conventions want them in either byte order.
 */
export function loadPart(b: Builder, object: Place, size: number, { irType, offset }: PassingPart): Value {
  const type = accessType(b, irType);
  let place = offsetPlace(b, object, offset);
  if (offset + b.module.dataLayout.storeSizeOf(type) > size) {
    const copy = scratch(b, type);
    copyBytes(b, copy, place, size - offset);
    place = copy;
  }
  const value = load(b, type, place);
  return type === irType ? value : b.trunc(value, irType);
}

/** The reverse of `loadPart`. What lies past the object's end is dropped. */
export function storePart(b: Builder, object: Place, size: number, offset: number, part: Value): void {
  const type = accessType(b, part.type);
  const place = offsetPlace(b, object, offset);
  if (offset + b.module.dataLayout.storeSizeOf(type) <= size) {
    storeValue(b, part, place);
    return;
  }
  const copy = scratch(b, type);
  storeValue(b, part, copy);
  copyBytes(b, place, copy, size - offset);
}
