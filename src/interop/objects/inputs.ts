// Checks what users give for an argument, a result or a member against its C type. No sign is ever guessed: an IR
// value must have exactly the right type, unless its C type is known, in which case C's conversions apply.

import { refuse, targetOf, temporary, withoutAtomic } from "../../abi/emit/memory.ts";
import { isSameType } from "../../abi/emit/same-type.ts";
import { keepAlive } from "../../abi/emit/temporaries.ts";
import { valueType } from "../../abi/ir-types.ts";
import { isAggregate } from "../../abi/shapes.ts";
import type { Builder } from "../../build/builder.ts";
import { NEVER } from "../../build/core.ts";
import { c } from "../../c/constructors.ts";
import { floatFormat, integerBits, isSigned, resolveType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import { type CType, isInteger } from "../../c/types.ts";
import { describeArgument } from "../../ir/arguments.ts";
import { ptr, type Type } from "../../ir/types.ts";
import { Constant, Value } from "../../ir/value.ts";
import type { Target } from "../../target/target.ts";
import { callbackMismatch } from "./callbacks.ts";
import { buildsInPlace, initialize, initializerNamed, toPlace } from "./initializers.ts";
import { knownTypeOf } from "./known-types.ts";
import { CObject } from "./object.ts";
import { stringAddress } from "./strings.ts";

/**
 * A value that can be passed to C. It is one of: an IR value of exactly the right type; a `CObject`, a value that came
 * from C or the result of `as`, each converted by C's rules; a number that fits, a boolean, a string or `null`; members
 * by name or in order, with the rest zeroed; an initialiser macro; or a callback that constructs the object in place.
 */
export type CInput =
  | Value
  | CObject
  | CTypedValue
  | CInitializer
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

/** The expansion of a macro such as `PTHREAD_MUTEX_INITIALIZER`. It takes its type from the object that it is given to. */
export class CInitializer {
  /** The macro's name. */
  readonly name: string;
  /** @internal */
  readonly emit: (object: CObject) => void;
  /** @internal The macro's use as C. The names of its arguments are added to `bindings`. */
  readonly toText: (b: Builder, bindings: Map<string, NamedInput>) => string;

  /** @internal */
  constructor(name: string, emit: CInitializer["emit"], toText: CInitializer["toText"]) {
    this.name = name;
    this.emit = emit;
    this.toText = toText;
  }
}

/** @internal What a name in C text stands for. */
export type NamedInput = CObject | { readonly type: CType; readonly value: Value };

/** How an error names an input. As a function, it costs nothing until there is an error. */
export type Subject = string | (() => string);

export function named(subject: Subject): string {
  return typeof subject === "string" ? subject : subject();
}

/** Whether values of a type are held as objects. A `va_list` always is, so that code for it suits every target. */
export function isObjectType(type: CType): boolean {
  return type.kind === "va_list" || isAggregate(type);
}

function describe(input: unknown): string {
  const isTyped = input instanceof CObject || input instanceof CTypedValue;
  return isTyped ? `'${spell(input.type)}'` : describeArgument(input);
}

export function mismatch(b: Builder, input: unknown, type: CType, subject: Subject, fix?: string): never {
  const irType = isObjectType(type) ? "" : ` (${valueType(withoutAtomic(type), targetOf(b))})`;
  const wanted = `${named(subject)} must be '${spell(type)}'${irType}`;
  return refuse(b, `${wanted}, but is ${describe(input)}${fix ? `. ${fix}` : ""}`);
}

/** An object, ready to be read with this builder. A global can be read anywhere, and any other only where it lives. */
export function usedBy(b: Builder, object: CObject, subject: Subject): CObject {
  if (!(object.place.address instanceof Constant)) object.checkUsable(typeof subject === "string" ? subject : "call");
  return object.builder === b ? object : new CObject(b, object.type, object.place, object.bitRange, object.origin);
}

/** The IR value, of the `valueType`, for a scalar or a vector. */
export function toScalar(b: Builder, input: CInput, written: CType, subject: Subject): Value {
  const type = withoutAtomic(written);
  const irType = valueType(type, targetOf(b));
  if (input instanceof Value) return fromValue(b, input, type, irType, subject);
  if (input instanceof CObject || input instanceof CTypedValue) return convertTyped(b, input, type, subject);
  const builds = buildsInPlace(input) ? input : initializerNamed(b, input, type);
  if (builds) {
    const object = new CObject(b, type, temporary(b, type));
    initialize(b, object.place, type, builds, subject);
    return object.read() as Value;
  }
  if (type.kind === "vector" && Array.isArray(input) && input.length === type.length) {
    const element = (item: CInput, at: number) => toScalar(b, item, type.element, () => `${named(subject)}[${at}]`);
    return b.aggregate(irType as Type & { kind: "vector" }, input.map(element));
  }
  return immediate(b, input, type, irType, subject) ?? mismatch(b, input, type, subject, immediateHint(input, type));
}

function fromValue(b: Builder, value: Value, type: CType, irType: Type, subject: Subject): Value {
  if (value === NEVER) return irType.poison();
  if (value.type === irType) {
    if (type.kind === "pointer") checkCallback(b, value, undefined, type, subject);
    return value;
  }
  const known = knownTypeOf(value);
  const converted = known && known.kind !== "pointer" ? convertScalar(b, value, known, type) : undefined;
  return converted ?? mismatch(b, value, type, subject, castHint(value.type, irType));
}

function checkCallback(b: Builder, value: Value, from: CType | undefined, to: CType, subject: Subject): void {
  const actual = callbackMismatch(value, from, to, targetOf(b));
  if (actual === undefined) return;
  refuse(b, `${named(subject)} must be '${spell(to)}', but is ${actual}. For a C-style cast, use as()`);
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

function immediate(b: Builder, input: CInput, type: CType, irType: Type, subject: Subject): Value | undefined {
  if (type.kind === "pointer") {
    if (input === null) return ptr.null();
    return typeof input === "string" ? stringAddress(b.module, input, type.pointee) : undefined;
  }
  if (typeof input !== "number" && typeof input !== "bigint" && typeof input !== "boolean") return undefined;
  if (irType.kind === "float") return typeof input === "boolean" ? undefined : irType.const(input);
  if (irType.kind !== "integer" || !isInteger(type)) return undefined;
  checkRange(b, input, type, integerBits(type, targetOf(b)), subject);
  return irType.const(input);
}

function checkRange(b: Builder, input: number | bigint | boolean, type: CType, bits: number, subject: Subject): void {
  if (typeof input === "number" && !Number.isSafeInteger(input)) {
    const fix = Number.isInteger(input) ? "It is too large to be exact: write it as a bigint" : undefined;
    mismatch(b, input, type, subject, fix);
  }
  const value = BigInt(input);
  const signed = isSigned(type, targetOf(b));
  if (value === (signed ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value))) return;
  const count = 1n << BigInt(bits);
  const range = signed ? `${-count / 2n} to ${count / 2n - 1n}` : `0 to ${count - 1n}`;
  refuse(b, `${named(subject)} is ${value}, but '${spell(type)}' of ${bits} bits holds ${range}`);
}

/** A number has to fit a bit-field. An IR value is cut to its width, as in C. */
export function checkBitFieldInput(b: Builder, input: CInput, type: CType, bits: number, subject: Subject): void {
  if (typeof input === "number" || typeof input === "bigint") checkRange(b, input, type, bits, subject);
}

/** Converts as C does on assignment (C17 6.5.16.1). */
function convertTyped(b: Builder, input: CObject | CTypedValue, to: CType, subject: Subject): Value {
  const target = targetOf(b);
  const from = withoutAtomic(input.type);
  if (to.kind === "pointer") {
    if (from.kind === "array") return arrayAddress(b, input, to.pointee, subject);
    // Reading a `T *` that is given for a `T **` would be legal C at times, and is nearly always a slip.
    if (input instanceof CObject && isSameType(from, to.pointee, target)) {
      mismatch(b, input, to, subject, "Give the object's address");
    }
  }
  if (isObjectType(from)) {
    mismatch(b, input, to, subject, to.kind === "pointer" ? "Give the object's address" : undefined);
  }
  const value = input instanceof CObject ? (usedBy(b, input, subject).read() as Value) : cast(b, input, subject);
  if (input instanceof CObject) checkCallback(b, value, from, to, subject);
  return convertScalar(b, value, from, to) ?? mismatch(b, input, to, subject);
}

/** The value that `as` was given. Any pointer will do for a pointer, as in a cast. */
function cast(b: Builder, { type, input }: CTypedValue, subject: Subject): Value {
  const from = withoutAtomic(type);
  if (from.kind !== "pointer" || from.pointee.kind !== "function") return toScalar(b, input, from, subject);
  return toScalar(b, input, c.voidPointer, subject);
}

function arrayAddress(b: Builder, array: CObject | CTypedValue, pointee: CType, subject: Subject): Value {
  // A write through the pointer would change only the copy.
  if (array instanceof CObject && !pointee.const) array.checkWritable(`${named(subject)} may be written through`);
  const { address } = toPlace(b, array, withoutAtomic(array.type), subject);
  keepAlive(address);
  return address;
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

const INTEGERS_BY_BITS: Partial<Record<number, CType>> = { 1: c.bool, 32: c.int, 64: c.longLong, 128: c.int128 };
const FLOATS = [c.float, c.double, c.longDouble, c.float128, c.float16, c.bfloat16];

/** The C type of an argument that has no parameter to tell it, before the default promotions. */
export function typeOfExtra(b: Builder, input: CInput, subject: Subject): CType {
  if (input instanceof CObject || input instanceof CTypedValue) return input.type;
  if (typeof input === "string") return c.string;
  if (typeof input === "boolean") return c.bool;
  if (input === null) return c.voidPointer;
  const type = input instanceof Value ? (typeOfValue(input.type, targetOf(b)) ?? knownTypeOf(input)) : undefined;
  if (type) return type;

  let fix = "Give its C type with as";
  if (typeof input === "number" || typeof input === "bigint") {
    fix = `Give it a type, as in i32.const(${input}), i64.const(${input}) or double.const(${input})`;
  } else if (input instanceof Value && input.type.kind === "integer" && input.type.bits < 32) {
    fix = "C promotes it according to its signedness: use sext or zext to i32, or give its C type with as";
  }
  return refuse(
    b,
    `${named(subject)} is ${describeArgument(input)}, and there is no parameter to determine its C type. ${fix}`,
  );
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
