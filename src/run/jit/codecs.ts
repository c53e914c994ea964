// A codec carries values of one type between JavaScript and memory, which is little-endian on every engine.
import { UsageError } from "../../support/errors.ts";
import { type FloatFormat, floatBitsOf, floatBitsToNumber } from "../../support/floats.ts";
import { isTypedArray, type Loan } from "./loan.ts";
import type { Raw, Scalar } from "./machine.ts";

export interface Codec {
  readonly size: number;
  /** Whether a value may hold JavaScript memory or a function, and so needs a loan. */
  readonly lends?: boolean;
  /** Present where the engines can pass the type directly. */
  readonly scalar?: ScalarCodec;
  write(view: DataView, offset: number, value: unknown, loan?: Loan): void;
  read(view: DataView, offset: number, loan?: Loan): unknown;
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
      scalar,
      write: (view, offset, value) => view.setInt32(offset, toRaw(value) as number, true),
      read: (view, offset) => fromRaw(view.getInt32(offset, true)),
    };
  }
  return { ...bitFieldCodec(shape, 0, size * 8), scalar };
}

/** An integer that takes up `width` bits, after `skip` bits of its first byte. */
export function bitFieldCodec(shape: IntegerShape, skip: number, width = shape.bits): Codec {
  const { toRaw, fromRaw } = integerConversions(shape);
  const size = Math.ceil((skip + width) / 8);
  const mask = ((1n << BigInt(width)) - 1n) << BigInt(skip);
  return {
    size,
    write(view, offset, value) {
      const bits = (BigInt(toRaw(value)) << BigInt(skip)) & mask;
      writeBytes(view, offset, size, (readBytes(view, offset, size) & ~mask) | bits);
    },
    read(view, offset) {
      const bits = BigInt.asUintN(shape.bits, readBytes(view, offset, size) >> BigInt(skip));
      return fromRaw(shape.as === "bigint" ? bits : Number(bits));
    },
  };
}

const toNumber = (value: unknown) => (typeof value === "number" ? value : expected("a number", value));
const unchanged = (raw: Raw) => raw;

/** Every floating type is a number, rounded to nearest in either direction. */
export function floatCodec(format: FloatFormat, size: number): Codec {
  if (format === "float" || format === "double") {
    const [get, set] =
      format === "float" ? (["getFloat32", "setFloat32"] as const) : (["getFloat64", "setFloat64"] as const);
    return {
      size,
      scalar: { type: format, toRaw: toNumber, fromRaw: unchanged },
      write: (view, offset, value) => view[set](offset, toNumber(value), true),
      read: (view, offset) => view[get](offset, true),
    };
  }
  const used = format === "x86_fp80" ? 10 : size;
  return {
    size,
    write: (view, offset, value) => writeBytes(view, offset, used, floatBitsOf(toNumber(value), format)),
    read: (view, offset) => floatBitsToNumber(readBytes(view, offset, used), format),
  };
}

export interface Part {
  readonly codec: Codec;
  readonly offset: number;
}

function sequenceCodec(size: number, length: number, partAt: (index: number) => Part): Codec {
  return {
    size,
    write(view, start, value, loan) {
      if (!(Array.isArray(value) || isTypedArray(value)) || value.length !== length) {
        expected(`an array of ${length}`, value);
      }
      for (let index = 0; index < length; index++) {
        const { codec, offset } = partAt(index);
        try {
          codec.write(view, start + offset, value[index], loan);
        } catch (error) {
          rethrowAt(`[${index}]`, error);
        }
      }
    },
    read: (view, start, loan) =>
      Array.from({ length }, (_, index) => {
        const { codec, offset } = partAt(index);
        return codec.read(view, start + offset, loan);
      }),
  };
}

export function arrayCodec(codec: Codec, length: number, size = codec.size * length): Codec {
  return { ...sequenceCodec(size, length, (index) => ({ codec, offset: index * codec.size })), lends: codec.lends };
}

/** A struct whose members have no names, as a JavaScript array. */
export function tupleCodec(parts: readonly Part[], size: number): Codec {
  return {
    ...sequenceCodec(size, parts.length, (index) => parts[index]),
    lends: parts.some(({ codec }) => codec.lends),
  };
}

export interface Member extends Part {
  readonly name: string;
  /** Whether it shares its bytes with others, and so may be left out. */
  readonly inUnion: boolean;
}

/** A struct or union, as an object. */
export function recordCodec(members: readonly Member[], size: number): Codec {
  const names = new Set(members.map(({ name }) => name));
  // An object that was read from a union holds every member. The widest, written last, restores its bytes.
  // Among equals an integer goes last, since a NaN loses its bits in JavaScript.
  const isExact = ({ codec }: Member) => Number(/int/.test(codec.scalar?.type ?? ""));
  const bySize = members.toSorted((a, b) => a.codec.size - b.codec.size || isExact(a) - isExact(b));
  return {
    size,
    lends: members.some(({ codec }) => codec.lends),
    write(view, start, value, loan) {
      if (typeof value !== "object" || value === null || Array.isArray(value) || ArrayBuffer.isView(value)) {
        expected(`an object with the members ${[...names].join(", ")}`, value);
      }
      for (const key of Object.keys(value)) {
        if (!names.has(key)) throw new Mismatch(`has no member "${key}". Its members are ${[...names].join(", ")}`);
      }
      for (const { name, codec, offset, inUnion } of bySize) {
        const member: unknown = Reflect.get(value, name);
        if (member === undefined && inUnion) continue;
        try {
          codec.write(view, start + offset, member, loan);
        } catch (error) {
          rethrowAt(`.${name}`, error);
        }
      }
    },
    read(view, start, loan) {
      const record: Record<string, unknown> = {};
      for (const { name, codec, offset } of members) record[name] = codec.read(view, start + offset, loan);
      return record;
    },
  };
}
