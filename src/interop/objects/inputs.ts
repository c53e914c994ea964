// Checks what users give for an argument, a result or a member against its C type. No sign is ever guessed: an IR
// value must have the very type, and only a value whose C type is known is converted.

import {
  copyBytes,
  type Place,
  refuse,
  store,
  storeScalar,
  targetOf,
  temporary,
  withoutAtomic,
  zeroBytes,
} from "../../abi/emit/memory.ts";
import { isSameType } from "../../abi/emit/same-type.ts";
import { memoryType, valueType } from "../../abi/ir-types.ts";
import { fieldsOf, isAggregate } from "../../abi/shapes.ts";
import type { Builder } from "../../build/builder.ts";
import { c } from "../../c/constructors.ts";
import { recordLayout, sizeOf } from "../../c/layout.ts";
import { namedMembers } from "../../c/members.ts";
import { floatFormat, integerBits, isSigned, resolveType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import { type CType, isInteger, isRecord } from "../../c/types.ts";
import { describeArgument } from "../../ir/arguments.ts";
import { ptr, type Type } from "../../ir/types.ts";
import { Value } from "../../ir/value.ts";
import { didYouMean } from "../../support/suggest.ts";
import { encodeText } from "../../support/text.ts";
import type { Target } from "../../target/target.ts";
import { CObject } from "./object.ts";

/**
 * What can be given to C: an IR value of the very type; an object, or the result of `as`, which C's rules convert; a
 * number that fits, a boolean, a string or `null`; members by name or in order, the rest being zero; or a function
 * that builds the object where it is needed.
 */
export type CInput =
  | Value
  | CObject
  | CTypedValue
  | number
  | bigint
  | boolean
  | string
  | null
  | readonly CInput[]
  | { readonly [member: string]: CInput }
  | ((object: CObject) => unknown);

/** A value together with its C type. `as` makes one. */
export class CTypedValue {
  /** Its C type. */
  readonly type: CType;
  /** @internal */
  readonly input: CInput;

  /** @internal */
  constructor(type: CType, input: CInput) {
    this.type = type;
    this.input = input;
  }
}

/** Whether values of a type are held as objects. A `va_list` always is, so that code for it suits every target. */
export function isObjectType(type: CType): boolean {
  return type.kind === "va_list" || isAggregate(type);
}

function describe(input: unknown): string {
  const isTyped = input instanceof CObject || input instanceof CTypedValue;
  return isTyped ? `'${spell(input.type)}'` : describeArgument(input);
}

function mismatch(b: Builder, input: unknown, type: CType, subject: string, mend?: string): never {
  const irType = isObjectType(type) ? "" : ` (${valueType(withoutAtomic(type), targetOf(b))})`;
  return refuse(b, `${subject} must be '${spell(type)}'${irType}, but is ${describe(input)}${mend ? `. ${mend}` : ""}`);
}

/** An object that was made with another builder is read with this one. */
function rebind(b: Builder, object: CObject): CObject {
  return object.builder === b ? object : new CObject(b, object.type, object.place, object.bitRange);
}

/** The IR value, of the `valueType`, for a scalar or a vector. */
export function toScalar(b: Builder, input: CInput, written: CType, subject: string): Value {
  const target = targetOf(b);
  const type = withoutAtomic(written);
  const irType = valueType(type, target);
  if (input instanceof Value) {
    return input.type === irType ? input : mismatch(b, input, type, subject, castHint(input.type, irType));
  }
  if (input instanceof CObject || input instanceof CTypedValue) return convertTyped(b, input, type, subject);
  if (typeof input === "function") {
    const object = new CObject(b, type, temporary(b, type));
    b.refuseAsync(input(object));
    return object.get();
  }
  if (type.kind === "vector" && Array.isArray(input) && input.length === type.length) {
    const element = (item: CInput, index: number) => toScalar(b, item, type.element, `${subject}[${index}]`);
    return b.aggregate(irType as Type & { kind: "vector" }, input.map(element));
  }
  return immediate(b, input, type, irType, subject) ?? mismatch(b, input, type, subject, immediateHint(input, type));
}

function castHint(from: Type, to: Type): string | undefined {
  if (from.kind === "integer" && to.kind === "integer") {
    if (to.bits === 1) return 'Compare it with icmp("ne", value, 0)';
    return from.bits < to.bits ? "Widen it with sext or zext, or give its C type with as" : "Narrow it with trunc";
  }
  if (from.kind === "float" && to.kind === "float") return "Convert it with floatCast";
  if (from.kind === "integer" && to.kind === "float") return "Convert it with sitofp or uitofp";
  return from.kind === "float" && to.kind === "integer" ? "Convert it with fptosi or fptoui" : undefined;
}

function immediateHint(input: CInput, type: CType): string | undefined {
  return type.kind === "pointer" && input === 0 ? "For a null pointer, give null" : undefined;
}

function immediate(b: Builder, input: CInput, type: CType, irType: Type, subject: string): Value | undefined {
  if (type.kind === "pointer") {
    if (input === null) return ptr.null();
    return typeof input === "string" && isText(type.pointee) ? b.cString(input) : undefined;
  }
  if (typeof input !== "number" && typeof input !== "bigint" && typeof input !== "boolean") return undefined;
  if (irType.kind === "float") return typeof input === "boolean" ? undefined : irType.const(input);
  if (irType.kind !== "integer" || !isInteger(type)) return undefined;
  checkRange(b, input, type, integerBits(type, targetOf(b)), subject);
  return irType.const(input);
}

function isText(pointee: CType): boolean {
  return pointee.kind === "void" || (pointee.kind === "integer" && pointee.rank === "char");
}

function checkRange(b: Builder, input: number | bigint | boolean, type: CType, bits: number, subject: string): void {
  if (typeof input === "number" && !Number.isSafeInteger(input)) {
    const mend = Number.isInteger(input) ? "It is too large to be exact: write it as a bigint" : undefined;
    mismatch(b, input, type, subject, mend);
  }
  const value = BigInt(input);
  const signed = isSigned(type, targetOf(b));
  if (value === (signed ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value))) return;
  const count = 1n << BigInt(bits);
  const range = signed ? `${-count / 2n} to ${count / 2n - 1n}` : `0 to ${count - 1n}`;
  refuse(b, `${subject} is ${value}, but '${spell(type)}' of ${bits} bits holds ${range}`);
}

/** A number has to fit a bit-field. An IR value is cut to its width, as in C. */
export function checkBitFieldInput(b: Builder, input: CInput, type: CType, bits: number, subject: string): void {
  if (typeof input === "number" || typeof input === "bigint") checkRange(b, input, type, bits, subject);
}

/** Converts as C does on assignment (C17 6.5.16.1). */
function convertTyped(b: Builder, input: CObject | CTypedValue, to: CType, subject: string): Value {
  const target = targetOf(b);
  const from = withoutAtomic(input.type);
  if (to.kind === "pointer") {
    if (from.kind === "array") return toPlace(b, input, from, subject).address;
    // Reading a `T *` that is given for a `T **` would be legal C at times, and is nearly always a slip.
    if (input instanceof CObject && isSameType(from, to.pointee, target)) {
      mismatch(b, input, to, subject, "Give the object's address");
    }
  }
  if (isObjectType(from)) {
    mismatch(b, input, to, subject, to.kind === "pointer" ? "Give the object's address" : undefined);
  }
  const value = input instanceof CObject ? rebind(b, input).get() : toScalar(b, input.input, from, subject);
  return convertScalar(b, value, from, to) ?? mismatch(b, input, to, subject);
}

/** A scalar as another C type, or undefined where C would need a cast. */
export function convertScalar(b: Builder, value: Value, from: CType, to: CType): Value | undefined {
  const target = targetOf(b);
  const irType = valueType(withoutAtomic(to), target);
  if (value.type === irType) return value;
  const signed = isSigned(from, target);
  if (resolveType(to, target).kind === "bool" && from.kind !== "vector") {
    return from.kind === "float" ? b.fcmp("une", value, 0) : b.icmp("ne", value, value.type.zero());
  }
  if (isInteger(from)) {
    if (isInteger(to)) return b.intCast(value, irType, { signed });
    if (to.kind === "float") return signed ? b.sitofp(value, irType) : b.uitofp(value, irType);
  } else if (from.kind === "float") {
    if (isInteger(to)) return isSigned(to, target) ? b.fptosi(value, irType) : b.fptoui(value, irType);
    const isOtherSize = irType.kind === "float" && irType.bits !== value.type.bits;
    if (isOtherSize) return b.floatCast(value, irType);
  }
  return undefined;
}

/** The object that an input is already, if it is one of this type. */
export function existingPlace(b: Builder, input: CInput, type: CType): Place | undefined {
  const target = targetOf(b);
  if (input instanceof CTypedValue && isSameType(input.type, type, target)) return existingPlace(b, input.input, type);
  const isUsable = input instanceof CObject && type.kind !== "atomic" && !input.bitRange;
  return isUsable && isSameType(input.type, type, target) ? input.place : undefined;
}

/** Memory that holds the input, which must not be written to. */
export function toPlace(b: Builder, input: CInput, type: CType, subject: string): Place {
  const existing = existingPlace(b, input, type);
  if (existing) return existing;
  const place = temporary(b, type);
  initialize(b, place, type, input, subject);
  return place;
}

/** Gives fresh memory its first value. */
export function initialize(b: Builder, place: Place, written: CType, input: CInput, subject: string): void {
  const target = targetOf(b);
  const type = withoutAtomic(written);
  const size = sizeOf(type, target);
  // Atomic comparisons see the padding that `_Atomic` adds.
  if (sizeOf(written, target) > size) zeroBytes(b, place, sizeOf(written, target));

  if (typeof input === "function") {
    b.refuseAsync(input(new CObject(b, type, place)));
  } else if (!isObjectType(type)) {
    storeScalar(b, place, type, toScalar(b, input, type, subject));
  } else if (input instanceof CTypedValue && isSameType(withoutAtomic(input.type), type, target)) {
    initialize(b, place, type, input.input, subject);
  } else if (input instanceof CObject && isSameType(withoutAtomic(input.type), type, target)) {
    copyBytes(b, place, rebind(b, input).get().place, size);
  } else if (input instanceof Value && type.kind !== "va_list" && input.type === memoryType(type, target)) {
    store(b, input, place);
  } else {
    const members = membersGiven(b, input, type, subject);
    zeroBytes(b, place, size);
    const object = new CObject(b, type, place);
    for (const [path, value] of members) initializeMember(object.at(path), value, `${subject}, at '${path}',`);
  }
}

function initializeMember(member: CObject, input: CInput, subject: string): void {
  if (member.bitRange) member.write(input, subject);
  else initialize(member.builder, member.place, member.type, input, subject);
}

/** The members that an initialiser sets, by path. */
function membersGiven(b: Builder, input: CInput, type: CType, subject: string): [string, CInput][] {
  const target = targetOf(b);
  if (typeof input === "string" && type.kind === "array" && isText(type.element)) {
    const signed = isSigned(type.element, target);
    const bytes = Array.from(encodeText(input), (byte) => (signed ? (byte << 24) >> 24 : byte));
    return membersGiven(b, bytes, type, subject);
  }
  if (Array.isArray(input) && type.kind !== "va_list") {
    const paths = pathsInOrder(type, input.length, target);
    if (paths.length < input.length) {
      refuse(b, `${subject} has ${input.length} values, but '${spell(type)}' takes ${paths.length} in a list`);
    }
    return input.map((value, index) => [paths[index], value]);
  }
  const isPlain = typeof input === "object" && input !== null && Object.getPrototypeOf(input) === Object.prototype;
  if (isPlain && type.kind !== "va_list") {
    const members = Object.entries(input as Record<string, CInput>);
    for (const [path] of isRecord(type) ? members : []) checkMemberName(b, type, path, subject);
    return members;
  }
  const first = type.kind === "union" && type.definition.transparent ? fieldsOf(type)[0]?.name : undefined;
  if (first !== undefined) return [[first, input]];
  const isPointer = input instanceof Value && input.type.kind === "pointer";
  return mismatch(b, input, type, subject, isPointer ? "For the object at an address, use object" : undefined);
}

function checkMemberName(b: Builder, type: CType, path: string, subject: string): void {
  if (!isRecord(type)) return;
  const [name] = path.split(/[.[]/);
  const known = namedMembers(type, targetOf(b));
  if (known.has(name)) return;
  refuse(
    b,
    `${subject} sets '${name}', which '${spell(type)}' does not have${didYouMean(name, known.keys()).replace(" ", ". ")}`,
  );
}

/** What a list initialises: elements, or members up to the first anonymous one. */
function pathsInOrder(type: CType, count: number, target: Target): string[] {
  if (type.kind === "array") return Array.from({ length: Math.min(count, type.length ?? 0) }, (_, at) => `[${at}]`);
  if (!isRecord(type)) return ["real", "imag"];
  const paths: string[] = [];
  for (const { name, bits } of recordLayout(type, target).fields) {
    if (name !== undefined) paths.push(name);
    else if (bits === undefined) break;
  }
  return type.kind === "union" ? paths.slice(0, 1) : paths;
}

const INTEGERS_BY_BITS: Partial<Record<number, CType>> = { 1: c.bool, 32: c.int, 64: c.longLong, 128: c.int128 };
const FLOATS = [c.float, c.double, c.longDouble, c.float128, c.float16, c.bfloat16];

/** The C type of an argument that has no parameter to tell it, before the default promotions. */
export function typeOfExtra(b: Builder, input: CInput, subject: string): CType {
  if (input instanceof CObject || input instanceof CTypedValue) return input.type;
  if (typeof input === "string") return c.string;
  if (typeof input === "boolean") return c.bool;
  if (input === null) return c.voidPointer;
  const type = input instanceof Value ? typeOfValue(input.type, targetOf(b)) : undefined;
  if (type) return type;

  let mend = "Give its C type with as";
  if (typeof input === "number" || typeof input === "bigint") {
    mend = `Give it a type, as in i32.const(${input}), i64.const(${input}) or double.const(${input})`;
  } else if (input instanceof Value && input.type.kind === "integer" && input.type.bits < 32) {
    mend = "C widens it by its sign: use sext or zext to i32, or give its C type with as";
  }
  return refuse(b, `${subject} is ${describeArgument(input)}, and no parameter says which C type that is. ${mend}`);
}

function typeOfValue(type: Type, target: Target): CType | undefined {
  if (type === ptr) return c.voidPointer;
  if (type.kind === "integer") return INTEGERS_BY_BITS[type.bits];
  if (type.kind === "float") return FLOATS.find((float) => floatFormat(float, target) === type.format);
  if (type.kind !== "vector" || type.scalable) return undefined;
  const narrow: Partial<Record<number, CType>> = { ...INTEGERS_BY_BITS, 1: undefined, 8: c.signedChar, 16: c.short };
  const element = type.element.kind === "integer" ? narrow[type.element.bits] : typeOfValue(type.element, target);
  return element && element.kind !== "pointer" ? c.vector(element, type.length) : undefined;
}
