import { UsageError } from "../support/errors.ts";
import type { FloatFormat } from "../support/floats.ts";
import { checkOptions } from "../support/options.ts";
import { markClass } from "../support/package-copy.ts";
import { describeArgument, refuseArgument } from "./arguments.ts";
import type { CallSite } from "./call-site.ts";
import {
  aggregateConstant,
  type ConstantFloat,
  type ConstantInput,
  type ConstantInt,
  ConstantMarker,
  floatConstant,
  floatFromBits,
  intConstant,
  zeroConstant,
} from "./constants.ts";
import type { DataLayout } from "./data-layout.ts";
import { spellName } from "./spelling.ts";
import { spellType } from "./type-spelling.ts";
import type { Constant } from "./value.ts";

/** Any LLVM type; `kind` tells which. Equal types are the same object, so compare them with `===`. */
export type Type =
  SpecialType | IntegerType | FloatType | PointerType | ArrayType | VectorType | StructType | FunctionType | TargetType;

/** The widest integer that LLVM has. */
export const MAX_INTEGER_BITS = 2 ** 23;
const MAX_ADDRESS_SPACE = 2 ** 24 - 1;
const NO_PARTS: readonly Type[] = [];

let nextTypeId = 0;

/** What all types share. */
export abstract class TypeBase {
  static {
    markClass(TypeBase, "a type");
  }

  /** @internal Rises with each type made. */
  readonly id: number = nextTypeId++;
  /** @internal The types that this one is made of. */
  parts: readonly Type[];
  /** @internal Whether its spelling holds a named struct, and so depends on the module that is printed. */
  mentionsNamedStruct: boolean;
  /** @internal The layout that last aligned it, and its answer: see `DataLayout.alignOf`. */
  alignedBy: DataLayout | null = null;
  /** @internal */
  alignment = 0;
  /** @internal See `intern`. */
  derived: Map<string, Type> | null = null;
  private markers: { zero?: Constant; undef?: Constant; poison?: Constant } | null = null;

  /** @internal */
  constructor(parts: readonly Type[]) {
    this.parts = parts;
    this.mentionsNamedStruct = parts.some((part) => part.mentionsNamedStruct);
  }

  /** The all-zero value: `0`, `null`, `zeroinitializer`, or `none` for a token. */
  zero<T extends Type>(this: T): Constant<T> {
    this.markers ??= {};
    this.markers.zero ??= zeroConstant(this);
    return this.markers.zero;
  }

  /** The `undef` value. Prefer {@link poison} for a value that is never read. */
  undef<T extends Type>(this: T): Constant<T> {
    this.markers ??= {};
    this.markers.undef ??= new ConstantMarker(this, "undef");
    return this.markers.undef;
  }

  /** The `poison` value. */
  poison<T extends Type>(this: T): Constant<T> {
    this.markers ??= {};
    this.markers.poison ??= new ConstantMarker(this, "poison");
    return this.markers.poison;
  }

  /** The type as LLVM writes it. */
  toString(this: Type): string {
    return spellType(this, (struct) => `%${struct.name ? spellName(struct.name) : "<unnamed>"}`);
  }
}

/** One of the types `void`, `label`, `metadata`, `token` and `x86_amx`. */
export class SpecialType extends TypeBase {
  /** Which one it is. */
  readonly kind: "void" | "label" | "metadata" | "token" | "x86_amx";

  /** @internal */
  constructor(kind: SpecialType["kind"]) {
    super(NO_PARTS);
    this.kind = kind;
  }
}

/** An integer of some width. It has no signedness: each operation treats it as signed or unsigned. */
export class IntegerType extends TypeBase {
  readonly kind = "integer";
  /** The width in bits. */
  readonly bits: number;
  /** @internal Constants lately made, by value. */
  readonly constants = new Map<number, ConstantInt>();
  /** @internal The constants below `SMALL_CONSTANTS`, which an array finds faster. */
  readonly small: (ConstantInt | undefined)[] = [];

  /** @internal */
  constructor(bits: number) {
    super(NO_PARTS);
    this.bits = bits;
  }

  /**
   * A constant, which must fit as a signed or an unsigned number. Past 2^53 it must be a bigint.
   * @example i64.const(0xdf900294d8f554a5n)
   */
  const(value: number | bigint | boolean): ConstantInt {
    return intConstant(this, value);
  }
}

/** A floating-point type. */
export class FloatType extends TypeBase {
  readonly kind = "float";
  /** Its floating-point format. */
  readonly format: FloatFormat;
  /** The width in bits. */
  readonly bits: number;
  /** @internal Constants lately made, by value. */
  readonly constants = new Map<number, ConstantFloat>();

  /** @internal */
  constructor(format: FloatFormat, bits: number) {
    super(NO_PARTS);
    this.format = format;
    this.bits = bits;
  }

  /**
   * The constant nearest to `value`. A decimal string is rounded only once, so it can be more precise than a JavaScript
   * number.
   * @example fp128.const("0.1")
   */
  const(value: number | bigint | string): ConstantFloat {
    return floatConstant(this, value);
  }

  /** The constant with exactly these bits, such as a NaN with a payload. */
  fromBits(bits: bigint): ConstantFloat {
    return floatFromBits(this, bits);
  }
}

/** An opaque pointer. It has no pointee type: each load, store and GEP specifies its own. */
export class PointerType extends TypeBase {
  readonly kind = "pointer";
  /** The address space; 0 for ordinary memory. */
  readonly addressSpace: number;

  /** @internal */
  constructor(addressSpace: number) {
    super(NO_PARTS);
    this.addressSpace = addressSpace;
  }

  /** The null pointer. */
  null(): Constant<PointerType> {
    return (this as PointerType).zero();
  }
}

/** A fixed number of elements in memory. */
export class ArrayType extends TypeBase {
  readonly kind = "array";
  /** The type of each element. */
  readonly element: Type;
  /** The number of elements. For lengths above 2^53, use {@link exactLength}. */
  readonly length: number;
  /** The number of elements, exactly. */
  readonly exactLength: bigint;

  /** @internal */
  constructor(element: Type, length: bigint) {
    super([element]);
    this.element = element;
    this.length = Number(length);
    this.exactLength = length;
  }

  /** A constant with these elements. A typed array is copied as compact data. */
  const(elements: ArrayLike<ConstantInput>): Constant<ArrayType> {
    return aggregateConstant(this, elements);
  }
}

/** A SIMD vector. */
export class VectorType extends TypeBase {
  readonly kind = "vector";
  /** The type of each lane. */
  readonly element: Type;
  /** The number of lanes; for a scalable vector, the minimum number. */
  readonly length: number;
  /** Whether the number of lanes is multiplied by `vscale` at run time. */
  readonly scalable: boolean;

  /** @internal */
  constructor(element: Type, length: number, scalable: boolean) {
    super([element]);
    this.element = element;
    this.length = length;
    this.scalable = scalable;
  }

  /** A constant with these lanes, or with one value in every lane. */
  const(lanes: ArrayLike<ConstantInput> | ConstantInput): Constant<VectorType> {
    return aggregateConstant(this, lanes);
  }
}

/** A struct. One from {@link namedStruct} is equal only to itself; others are equal when their fields are. */
export class StructType extends TypeBase {
  readonly kind = "struct";
  /** Its name: undefined for a literal struct, and "" for a numbered one such as `%0`. */
  readonly name: string | undefined;
  private isPacked: boolean;
  private hasBody: boolean;

  /** @internal */
  constructor(name: string | undefined, fields: readonly Type[] | undefined, packed: boolean) {
    super(fields ?? NO_PARTS);
    this.name = name;
    this.isPacked = packed;
    this.hasBody = fields !== undefined;
    if (name !== undefined) this.mentionsNamedStruct = true;
  }

  /** The types of the fields. */
  get fields(): readonly Type[] {
    return this.parts;
  }

  /** Whether the fields follow each other with no padding. */
  get packed(): boolean {
    return this.isPacked;
  }

  /** Whether it has no body yet. */
  get opaque(): boolean {
    return !this.hasBody;
  }

  /** Gives an opaque struct its fields. */
  setBody(fields: readonly Type[], options: StructOptions = {}): this {
    if (this.hasBody) throw new UsageError(`${this} already has a body.`);
    checkFields("setBody", fields, options);
    if (holds(fields, this)) throw new UsageError(`${this} cannot contain itself. Use ptr for the recursive field.`);
    this.parts = [...fields];
    this.isPacked = options.packed ?? false;
    this.hasBody = true;
    return this;
  }

  /** A constant with these fields. */
  const(fields: readonly ConstantInput[]): Constant<StructType> {
    return aggregateConstant(this, fields);
  }
}

/** The signature of a function. */
export class FunctionType<R extends Type = Type> extends TypeBase {
  readonly kind = "function";
  /** The type of the result. */
  readonly returns: R;
  /** The types of the fixed parameters. */
  readonly params: readonly Type[];
  /** Whether the function is variadic. */
  readonly variadic: boolean;
  /** @internal See `sharedSite`. */
  lastSite: CallSite | null = null;

  /** @internal */
  constructor(returns: R, params: readonly Type[], variadic: boolean) {
    super([returns, ...params]);
    this.returns = returns;
    this.params = params;
    this.variadic = variadic;
  }
}

/** A type that only its target understands, such as `target("spirv.Pipe", 0)`. */
export class TargetType extends TypeBase {
  readonly kind = "target";
  /** The name in quotes. */
  readonly name: string;
  /** The type parameters. */
  readonly types: readonly Type[];
  /** The integer parameters. */
  readonly integers: readonly number[];

  /** @internal */
  constructor(name: string, types: readonly Type[], integers: readonly number[]) {
    super(types);
    this.name = name;
    this.types = types;
    this.integers = integers;
  }
}

/** Options of a struct type. */
export interface StructOptions {
  /** Leave no padding between the fields. */
  packed?: boolean;
}

const integerTypes = new Map<number, IntegerType>();
const pointerTypes = new Map<number, PointerType>();

/** Refuses anything but a type. */
export function checkType(what: string, type: Type): void {
  if (!(type instanceof TypeBase)) throw new UsageError(`${what} must be a type, but is ${describeArgument(type)}.`);
}

export function checkPart(what: string, type: Type, refused: readonly Type["kind"][]): void {
  checkType(what, type);
  if (refused.includes(type.kind)) {
    const hint = type.kind === "function" ? " Use ptr for a pointer to a function." : "";
    throw new UsageError(`${what} cannot have type ${type}.${hint}`);
  }
}

export function checkCount(what: string, count: number, least: number, most: number): void {
  if (Number.isInteger(count) && count >= least && count <= most) return;
  throw new UsageError(`${what} must be a whole number from ${least} to ${most}, but is ${describeArgument(count)}.`);
}

export const NOT_IN_MEMORY = ["void", "label", "metadata", "function", "token"] as const;

export function checkFields(operation: string, fields: readonly Type[], options: StructOptions): void {
  checkOptions(operation, options, ["packed"]);
  if (!Array.isArray(fields)) refuseArgument(operation, "an array of types", fields);
  for (const field of fields) checkPart("A struct's field", field, NOT_IN_MEMORY);
}

function holds(types: readonly Type[], struct: StructType): boolean {
  const reached = new Set(types);
  for (const type of reached) {
    if (type === struct) return true;
    if (type.mentionsNamedStruct) for (const part of type.parts) reached.add(part);
  }
  return false;
}

/** The integer type with the given width in bits. */
export function intType(bits: number): IntegerType {
  let type = integerTypes.get(bits);
  if (type === undefined) {
    checkCount("An integer's width", bits, 1, MAX_INTEGER_BITS);
    type = new IntegerType(bits);
    integerTypes.set(bits, type);
  }
  return type;
}

/** The pointer type of an address space. {@link ptr} is that of space 0. */
export function pointerType(addressSpace: number): PointerType {
  if (addressSpace === 0) return ptr;
  let type = pointerTypes.get(addressSpace);
  if (type === undefined) {
    checkCount("An address space", addressSpace, 0, MAX_ADDRESS_SPACE);
    type = new PointerType(addressSpace);
    pointerTypes.set(addressSpace, type);
  }
  return type;
}

/** Whether a type is an integer, a float or a pointer. */
export function isScalar({ kind }: Type): boolean {
  return kind === "integer" || kind === "pointer" || kind === "float";
}

/** The element of a vector type, and any other type itself. */
export function scalarOf(type: Type): Type {
  return type.kind === "vector" ? type.element : type;
}

/** The result type of a function that returns nothing. */
export const voidType: SpecialType = new SpecialType("void");
/** The type of a block. */
export const labelType: SpecialType = new SpecialType("label");
/** The type of metadata that is passed to an intrinsic. */
export const metadataType: SpecialType = new SpecialType("metadata");
/** The type of exception pads and of coroutine ids. */
export const tokenType: SpecialType = new SpecialType("token");
/** A tile register of Intel's AMX. */
export const x86_amx: SpecialType = new SpecialType("x86_amx");
/** The type of conditions. */
export const i1: IntegerType = intType(1);
/** The 8-bit integer. */
export const i8: IntegerType = intType(8);
/** The 16-bit integer. */
export const i16: IntegerType = intType(16);
/** The 32-bit integer. */
export const i32: IntegerType = intType(32);
/** The 64-bit integer. */
export const i64: IntegerType = intType(64);
/** The 128-bit integer. */
export const i128: IntegerType = intType(128);
/** IEEE 754 binary16. */
export const half: FloatType = new FloatType("half", 16);
/** The 16-bit float with the exponent range of `float`. */
export const bfloat: FloatType = new FloatType("bfloat", 16);
/** IEEE 754 binary32. */
export const float: FloatType = new FloatType("float", 32);
/** IEEE 754 binary64. */
export const double: FloatType = new FloatType("double", 64);
/** The x87's extended float. */
export const x86_fp80: FloatType = new FloatType("x86_fp80", 80);
/** IEEE 754 binary128. */
export const fp128: FloatType = new FloatType("fp128", 128);
/** PowerPC's pair of doubles. */
export const ppc_fp128: FloatType = new FloatType("ppc_fp128", 128);
/** The pointer to ordinary memory. */
export const ptr: PointerType = new PointerType(0);

/** Each floating-point type by its format. */
export const floatTypes: Readonly<Record<FloatFormat, FloatType>> = {
  half,
  bfloat,
  float,
  double,
  x86_fp80,
  fp128,
  ppc_fp128,
};
