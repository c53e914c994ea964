// A codec carries values of one type between JavaScript and memory, which is little-endian on every engine.
import { UsageError } from "../../../support/errors.ts";
import { type FloatFormat, floatBitsOf, floatBitsToNumber } from "../../../support/floats.ts";
import type { Raw, Scalar } from "../machine.ts";
import type { Loan } from "./loan.ts";
import type { Survey } from "./survey.ts";

export interface Codec {
  readonly size: number;
  /** Text that is the same for two codecs if they lay a value out alike. */
  readonly shape: string;
  /** Whether writing what was read may give other bytes, as for a union or a `long double`. */
  readonly isLossy?: boolean;
  /** Whether a value may hold JavaScript memory or a function, and so needs a loan. */
  readonly lends?: boolean;
  /** Present where the engines can pass the type directly. */
  readonly scalar?: ScalarCodec;
  write(view: DataView, offset: number, value: unknown, loan?: Loan): void;
  read(view: DataView, offset: number, loan?: Loan): unknown;
  /** What `value` has become in a call. See {@link updated}, which does for a codec that has no need of this. */
  update?(change: Change, offset: number, value: unknown): unknown;
  /** Notes the objects in and behind a value. `isLent` is false for the copy that is passed by value. */
  survey?(value: unknown, survey: Survey, isLent: boolean): void;
  /** For a value that stands for lent memory: what to write in its place, so that it is lent again. */
  renewal?(view: DataView, offset: number, value: unknown, loan: Loan): unknown;
  /** The scalars in a value that has parts. */
  leaves?(value: unknown): unknown[];
}

/** A lent object's bytes on both sides of a call. */
export interface Change {
  readonly before: DataView;
  readonly after: DataView;
  readonly loan: Loan;
}

export function hasChanged({ before, after }: Change, offset: number, size: number): boolean {
  for (let at = offset; at < offset + size; at++) if (before.getUint8(at) !== after.getUint8(at)) return true;
  return false;
}

/** A value after a call. It is the very same value unless the code changed its bytes. */
export function updated(codec: Codec, change: Change, offset: number, value: unknown): unknown {
  if (codec.update) return codec.update(change, offset, value);
  return hasChanged(change, offset, codec.size) ? codec.read(change.after, offset, change.loan) : value;
}

export interface ScalarCodec {
  readonly type: Scalar;
  toRaw(value: unknown, loan?: Loan): Raw;
  fromRaw(raw: Raw, loan?: Loan): unknown;
}

/** A value that does not suit its type. Each level that it passes through adds to the path. */
export class Mismatch extends Error {
  path = "";

  /** The error to show, given the words for the whole value, such as "Argument 1 of f". */
  at(subject: string): UsageError {
    return new UsageError(`${subject}${this.path && `, at ${this.path.replace(/^\./, "")},`} ${this.message}.`);
  }
}

function show(value: unknown): string {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "string") return "a string";
  if (typeof value === "function") return "a function";
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (ArrayBuffer.isView(value)) return `${value.constructor.name} of ${value.byteLength} bytes`;
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

export function expected(wanted: string, value: unknown): never {
  throw new Mismatch(`must be ${wanted}, but is ${show(value)}`);
}

/** Throws `error` on, with one more step at the start of its path. */
export function rethrowAt(step: string, error: unknown): never {
  if (error instanceof Mismatch) error.path = step + error.path;
  throw error;
}

function readBytes(view: DataView, offset: number, size: number): bigint {
  let bits = 0n;
  for (let index = size - 1; index >= 0; index--) bits = (bits << 8n) | BigInt(view.getUint8(offset + index));
  return bits;
}

function writeBytes(view: DataView, offset: number, size: number, bits: bigint): void {
  for (let index = 0; index < size; index++) view.setUint8(offset + index, Number((bits >> BigInt(8 * index)) & 0xffn));
}

export interface IntegerShape {
  readonly bits: number;
  readonly size: number;
  /** IR's integers are "signless": they take either reading, and come back signed. */
  readonly sign: "signed" | "unsigned" | "signless";
  /** What it is in JavaScript. A bigint type takes safe numbers too. */
  readonly as: "boolean" | "number" | "bigint";
}

function integerConversions({ bits, sign, as }: IntegerShape): Omit<ScalarCodec, "type"> {
  if (as === "boolean") {
    return {
      toRaw: (value) =>
        value === true || value === 1 ? 1 : value === false || value === 0 ? 0 : expected("a boolean", value),
      fromRaw: (raw) => (Number(raw) & 1) === 1,
    };
  }
  const least = sign === "unsigned" ? 0n : -(1n << BigInt(bits - 1));
  const most = (1n << BigInt(sign === "signed" ? bits - 1 : bits)) - 1n;
  const wrap = sign === "unsigned" ? BigInt.asUintN : BigInt.asIntN;
  const exact = (value: unknown): bigint => {
    const integer = Number.isSafeInteger(value) ? BigInt(value as number) : value;
    if (typeof integer === "bigint" && integer >= least && integer <= most) return wrap(bits, integer);
    const hint = as === "bigint" && typeof value === "number" ? " (beyond 2^53, a bigint)" : "";
    return expected(`an integer from ${least} to ${most}${hint}`, value);
  };
  if (as === "bigint") {
    const toRaw = bits > 32 ? exact : (value: unknown) => Number(exact(value));
    return { toRaw, fromRaw: (raw) => wrap(bits, BigInt(raw)) };
  }

  const shift = 32 - bits;
  const narrow =
    sign === "unsigned"
      ? (raw: Raw) => ((raw as number) << shift) >>> shift
      : (raw: Raw) => ((raw as number) << shift) >> shift;
  return {
    toRaw: (value) => (typeof value === "number" && narrow(value) === value ? value : Number(exact(value))),
    fromRaw: narrow,
  };
}

export function integerCodec(shape: IntegerShape): Codec {
  const { bits, size } = shape;
  const { toRaw, fromRaw } = integerConversions(shape);
  const type = `${shape.sign === "unsigned" ? "u" : ""}int${size * 8}` as Scalar;
  const isStandard = size <= 8 && (bits === size * 8 || shape.as === "boolean");
  const scalar = isStandard ? { type, toRaw, fromRaw } : undefined;
  if (size === 4 && bits <= 32) {
    return {
      size,
      shape: `i${bits}`,
      scalar,
      write: (view, offset, value) => view.setInt32(offset, toRaw(value) as number, true),
      read: (view, offset) => fromRaw(view.getInt32(offset, true)),
    };
  }
  return { ...bitFieldCodec(shape, 0, size * 8), shape: `i${bits}`, scalar };
}

/** An integer that takes up `width` bits, after `skip` bits of its first byte. */
export function bitFieldCodec(shape: IntegerShape, skip: number, width = shape.bits): Codec {
  const { toRaw, fromRaw } = integerConversions(shape);
  const size = Math.ceil((skip + width) / 8);
  const mask = ((1n << BigInt(width)) - 1n) << BigInt(skip);
  const read = (view: DataView, offset: number) => {
    const bits = BigInt.asUintN(shape.bits, readBytes(view, offset, size) >> BigInt(skip));
    return fromRaw(shape.as === "bigint" ? bits : Number(bits));
  };
  return {
    size,
    shape: `i${width}+${skip}`,
    write(view, offset, value) {
      const bits = (BigInt(toRaw(value)) << BigInt(skip)) & mask;
      writeBytes(view, offset, size, (readBytes(view, offset, size) & ~mask) | bits);
    },
    read,
    // Its bytes may have changed for a neighbour's sake.
    update(change, offset, value) {
      if (!hasChanged(change, offset, size)) return value;
      const now = read(change.after, offset);
      return now === read(change.before, offset) ? value : now;
    },
  };
}

const toNumber = (value: unknown) => (typeof value === "number" ? value : expected("a number", value));
const unchanged = (raw: Raw) => raw;

/** Refuses a finite number that would round to infinity. */
function withinRange(format: FloatFormat, round: (value: number) => number): (value: unknown) => number {
  return (value) => {
    const number = toNumber(value);
    if (Number.isFinite(round(number)) || !Number.isFinite(number)) return number;
    return expected(`a number within the range of ${format}`, value);
  };
}

const toFloat = withinRange("float", Math.fround);

/** Every floating type is a number, rounded to nearest in either direction. */
export function floatCodec(format: FloatFormat, size: number): Codec {
  if (format === "float" || format === "double") {
    const isSingle = format === "float";
    const [get, set] = isSingle ? (["getFloat32", "setFloat32"] as const) : (["getFloat64", "setFloat64"] as const);
    const toRaw = isSingle ? toFloat : toNumber;
    return {
      size,
      shape: format,
      scalar: { type: format, toRaw, fromRaw: unchanged },
      write: (view, offset, value) => view[set](offset, toRaw(value), true),
      read: (view, offset) => view[get](offset, true),
    };
  }
  const used = format === "x86_fp80" ? 10 : size;
  const check = withinRange(format, (value) => floatBitsToNumber(floatBitsOf(value, format), format));
  return {
    size,
    shape: format,
    isLossy: true,
    write: (view, offset, value) => writeBytes(view, offset, used, floatBitsOf(check(value), format)),
    read: (view, offset) => floatBitsToNumber(readBytes(view, offset, used), format),
  };
}
