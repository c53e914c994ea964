import { UsageError } from "../support/errors.ts";
import { encodeFloat, exactInteger, floatBitsOf, floatBitsToNumber, parseDecimal } from "../support/floats.ts";
import { describeArgument, describeMismatch } from "./arguments.ts";
import type { ArrayType, FloatType, IntegerType, StructType, Type, VectorType } from "./types.ts";
import { type AnyType, Constant, type User, Value } from "./value.ts";

/**
 * A constant, or a JavaScript value that is converted to a constant of the expected type. `null` is a null pointer, and
 * an array gives the elements of an array, struct or vector.
 */
export type ConstantInput = Constant | number | bigint | boolean | null | readonly ConstantInput[];

/** Bounds each type's cache of constants, which would otherwise only grow in a long-running JIT. */
const CACHE_LIMIT = 1 << 16;
const SMALL_CONSTANTS = 1024;
const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

/** An integer constant. Equal constants may be different objects, so compare their `signed` values. */
export class ConstantInt extends Constant<IntegerType> {
  declare readonly type: IntegerType;
  /** @internal The signed value: a number wherever that is exact, so that `===` compares two. */
  readonly raw: number | bigint;

  /** @internal */
  constructor(type: IntegerType, raw: number | bigint) {
    super();
    this.type = type;
    // Starting with a bigint keeps V8 from changing the class's shape at the first large number.
    this.raw = 0n;
    this.raw = raw;
  }

  get kind(): "int" {
    return "int";
  }

  /** The value, read as two's complement. */
  get signed(): bigint {
    return BigInt(this.raw);
  }

  /** The value, read as unsigned. */
  get unsigned(): bigint {
    return this.raw >= 0 ? BigInt(this.raw) : BigInt.asUintN(this.type.bits, BigInt(this.raw));
  }
}

/** A floating-point constant. */
export class ConstantFloat extends Constant<FloatType> {
  declare readonly type: FloatType;
  /** The exact bit pattern, as a `bitcast` to an integer gives it. */
  readonly bits: bigint;

  /** @internal */
  constructor(type: FloatType, bits: bigint) {
    super();
    this.type = type;
    this.bits = bits;
  }

  get kind(): "float" {
    return "float";
  }

  /** The nearest JavaScript number. */
  get value(): number {
    return floatBitsToNumber(this.bits, this.type.format);
  }
}

/** `undef`, `poison`, or the zero of a type that is no number: `null`, `zeroinitializer` or `none`. */
export class ConstantMarker<T extends Type = AnyType> extends Constant<T> {
  declare readonly type: T;
  private readonly marker: "zero" | "undef" | "poison";

  /** @internal */
  constructor(type: T, marker: "zero" | "undef" | "poison") {
    super();
    if (["void", "function", "label", "metadata"].includes(type.kind)) {
      throw new UsageError(`There is no ${marker} value of type ${type}.`);
    }
    this.type = type;
    this.marker = marker;
  }

  get kind(): "zero" | "undef" | "poison" {
    return this.marker;
  }
}

/** An array or vector of plain numbers, such as a string, kept as bytes. */
export class ConstantData extends Constant<ArrayType | VectorType> {
  declare readonly type: ArrayType | VectorType;
  /** The elements, each little-endian whatever the target. */
  readonly bytes: Uint8Array;

  /** @internal The element type must satisfy `isDataElement`. The bytes are kept, not copied. */
  constructor(type: ArrayType | VectorType, bytes: Uint8Array) {
    super();
    this.type = type;
    this.bytes = bytes;
  }

  get kind(): "data" {
    return "data";
  }

  /** The element at `index`. */
  element(index: number): ConstantInt | ConstantFloat {
    const type = this.type.element as IntegerType | FloatType;
    const size = type.bits / 8;
    if (type.kind === "integer" && size <= 4) {
      let value = 0;
      for (let at = size - 1; at >= 0; at--) value = value * 256 + this.bytes[index * size + at];
      return intConstant(type, value);
    }
    let bits = 0n;
    for (let at = size - 1; at >= 0; at--) bits = (bits << 8n) | BigInt(this.bytes[index * size + at]);
    return type.kind === "integer" ? intConstant(type, bits) : new ConstantFloat(type, bits);
  }
}

/** A constant made of others. Replacing a global's uses edits it in place. */
export abstract class CompoundConstant<T extends Type = AnyType> extends Constant<T> implements User {
  declare readonly type: T;
  /** The constants that it is made of. A `blockaddress` also has a block among them. */
  readonly operands: readonly Value[];

  /** @internal The array is kept, not copied. */
  constructor(type: T, operands: Value[]) {
    super();
    this.type = type;
    this.operands = operands;
  }

  get operandCount(): number {
    return this.operands.length;
  }

  operand(index: number): Value {
    return this.operands[index];
  }

  /** @internal Only for replacing uses, which keeps the index of uses up to date itself. */
  setOperand(index: number, value: Value): void {
    (this.operands as Value[])[index] = value;
  }
}

/** An array, struct or vector constant, with an operand for each element. */
export class ConstantAggregate<T extends Type = AnyType> extends CompoundConstant<T> {
  get kind(): "aggregate" {
    return "aggregate";
  }
}

/** A vector with the same constant, its one operand, in every lane. */
export class ConstantSplat extends CompoundConstant<VectorType> {
  get kind(): "splat" {
    return "splat";
  }
}

function remember<T>(cache: Map<number, T>, key: number, constant: T): T {
  if (cache.size >= CACHE_LIMIT) cache.clear();
  cache.set(key, constant);
  return constant;
}

function rememberInt(value: number, constant: ConstantInt): ConstantInt {
  const { small, constants } = constant.type;
  if (value >= 0 && value < SMALL_CONSTANTS) {
    while (small.length <= value) small.push(undefined);
    small[value] = constant;
  }
  return remember(constants, value, constant);
}

/** See {@link IntegerType.const}. */
export function intConstant(type: IntegerType, value: number | bigint | boolean): ConstantInt {
  return knownInt(type, value) ?? newInt(type, value);
}

/** The constant for a small number, if it has been made before. */
export function knownInt(type: IntegerType, value: unknown): ConstantInt | undefined {
  return typeof value === "number" && value >>> 0 === value && value < type.small.length
    ? type.small[value]
    : undefined;
}

function newInt(type: IntegerType, value: number | bigint | boolean): ConstantInt {
  if (typeof value === "number") {
    return type.constants.get(value) ?? rememberInt(value, checkedInt(type, exactNumber(type, value)));
  }
  if (typeof value === "boolean") return intConstant(type, value ? 1 : 0);
  if (typeof value === "bigint") return checkedInt(type, value);
  throw new UsageError(`${type}.const takes a number, a bigint or a boolean, not ${describeArgument(value)}.`);
}

function exactNumber(type: IntegerType, value: number): bigint {
  if (Number.isSafeInteger(value)) return BigInt(value);
  if (!Number.isInteger(value)) {
    throw new UsageError(`${value} is not a whole number, so it cannot be an ${type}. Use a floating-point type.`);
  }
  throw new UsageError(`${value} is too large for a JavaScript number to be exact. Write it as a bigint, ending in n.`);
}

function checkedInt(type: IntegerType, value: bigint): ConstantInt {
  const fits = value < 0n ? BigInt.asIntN(type.bits, value) === value : BigInt.asUintN(type.bits, value) === value;
  if (fits) return wrappedInt(type, value);
  const { bits } = type;
  const range =
    bits <= 64 ? `${-(2n ** BigInt(bits - 1))} to ${2n ** BigInt(bits) - 1n}` : `-2^${bits - 1} to 2^${bits} - 1`;
  throw new UsageError(`${value} does not fit in ${type}, which holds ${range}. Use a wider type.`);
}

/** The constant that has the low bits of `value`. */
export function wrappedInt(type: IntegerType, value: bigint): ConstantInt {
  const signed = BigInt.asIntN(type.bits, value);
  if (signed < -MAX_SAFE || signed > MAX_SAFE) return new ConstantInt(type, signed);
  const raw = Number(signed);
  return type.constants.get(raw) ?? rememberInt(raw, new ConstantInt(type, raw));
}

/** See {@link FloatType.const}. */
export function floatConstant(type: FloatType, value: number | bigint | string): ConstantFloat {
  if (typeof value === "number") {
    // A Map takes -0 for 0.
    if (Object.is(value, -0)) return new ConstantFloat(type, floatBitsOf(value, type.format));
    const known = type.constants.get(value);
    return known ?? remember(type.constants, value, new ConstantFloat(type, floatBitsOf(value, type.format)));
  }
  const exact = typeof value === "bigint" ? exactInteger(value) : typeof value === "string" && parseDecimal(value);
  if (!exact) throw new UsageError(`${type}.const takes a number or decimal text, not ${describeArgument(value)}.`);
  return new ConstantFloat(type, encodeFloat(exact, type.format));
}

/** See {@link FloatType.fromBits}. */
export function floatFromBits(type: FloatType, bits: bigint): ConstantFloat {
  if (typeof bits === "bigint" && BigInt.asUintN(type.bits, bits) === bits) return new ConstantFloat(type, bits);
  throw new UsageError(
    `${type}.fromBits takes a bigint of ${type.bits} bits with no sign, not ${describeArgument(bits)}.`,
  );
}

/** See {@link TypeBase.zero}. */
export function zeroConstant(type: Type): Constant {
  return type.kind === "integer" || type.kind === "float" ? type.const(0) : new ConstantMarker(type, "zero");
}

/** Makes a constant of `type` from a JavaScript value, or checks that a constant has that type. */
export function toConstant(type: Type, input: ConstantInput, what: string): Constant {
  if (input instanceof Constant) {
    if (input.type === type) return input;
  } else if (typeof input === "number" || typeof input === "bigint" || typeof input === "boolean") {
    if (type.kind === "integer") return intConstant(type, input);
    if (type.kind === "float" && typeof input !== "boolean") return floatConstant(type, input);
    if (type.kind === "vector") return new ConstantSplat(type, [toConstant(type.element, input, what)]);
  } else if (input === null) {
    if (type.kind === "pointer") return type.null();
  } else if (Array.isArray(input) && (type.kind === "array" || type.kind === "struct" || type.kind === "vector")) {
    return aggregateConstant(type, input);
  }
  const given: unknown = input;
  const note = given instanceof Value && !(given instanceof Constant) ? " that is computed at run time" : "";
  const hint = typeof input === "string" ? " Use module.cString for its address, or stringConstant for its bytes." : "";
  throw new UsageError(
    `${what} must be a constant of type ${type}, but is ${describeMismatch(input, type)}${note}.${hint}`,
  );
}

/** Whether arrays and vectors of this type can be {@link ConstantData}. */
export function isDataElement(type: Type): type is IntegerType | FloatType {
  return (type.kind === "integer" || type.kind === "float") && [8, 16, 32, 64].includes(type.bits);
}

const TYPED_ARRAY_ELEMENTS: Readonly<Record<string, string>> = {
  Int8Array: "i8",
  Uint8Array: "i8",
  Uint8ClampedArray: "i8",
  Int16Array: "i16",
  Uint16Array: "i16",
  Int32Array: "i32",
  Uint32Array: "i32",
  BigInt64Array: "i64",
  BigUint64Array: "i64",
  Float32Array: "float",
  Float64Array: "double",
};

/** See `const` on the array, vector and struct types. */
export function aggregateConstant(
  type: ArrayType | VectorType | StructType,
  input: ArrayLike<ConstantInput> | ConstantInput,
): Constant {
  if (typeof input !== "object" || input === null || !("length" in input)) {
    if (type.kind === "vector") return new ConstantSplat(type, [toConstant(type.element, input, `A lane of ${type}`)]);
    throw new UsageError(`${type}.const takes an array, not ${describeArgument(input)}.`);
  }
  if (type.kind === "struct" && type.opaque) throw new UsageError(`${type} has no body, so it has no constants.`);
  if (type.kind === "vector" && type.scalable) {
    throw new UsageError(`${type} has no fixed number of lanes. Give one value for them all.`);
  }
  const length = type.kind === "struct" ? type.fields.length : type.length;
  if (input.length !== length) throw new UsageError(`${type} has ${length} elements, but ${input.length} were given.`);

  if (type.kind !== "struct" && ArrayBuffer.isView(input)) {
    const arrayKind = Object.prototype.toString.call(input).slice("[object ".length, -1);
    if (TYPED_ARRAY_ELEMENTS[arrayKind] === String(type.element)) {
      return new ConstantData(type, new Uint8Array(input.buffer, input.byteOffset, input.byteLength).slice());
    }
  }
  const what = `An element of ${type}`;
  const typeAt = (index: number): Type => (type.kind === "struct" ? type.fields[index] : type.element);
  return new ConstantAggregate(
    type,
    Array.from(input, (element, index) => toConstant(typeAt(index), element, what)),
  );
}

/** The element at `index` of an aggregate or vector constant, or undefined where an expression computes it. */
export function constantElement(constant: Value, index: number): Constant | undefined {
  if (constant instanceof ConstantAggregate) return constant.operands[index] as Constant;
  if (constant instanceof ConstantSplat) return constant.operands[0] as Constant;
  if (constant instanceof ConstantData) return constant.element(index);
  if (!(constant instanceof ConstantMarker)) return undefined;
  const type: Type = constant.type;
  const element = type.parts[type.kind === "struct" ? index : 0];
  return element[constant.kind]();
}
