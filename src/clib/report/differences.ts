// The kinds of signature that GCC 12 passes otherwise than Clang 22. We follow Clang, and warn.
// A rule may name signatures on which the two happen to agree; `npm run check:gcc` looks for any that it misses.

import {
  baseElement,
  fieldsOf,
  isEmptyRecord,
  isUnnamedBitField,
  isZeroLengthArray,
  recordTest,
} from "../../abi/shapes.ts";
import { c } from "../../c/constructors.ts";
import { recordLayout, sizeOf } from "../../c/layout.ts";
import { type CField, type CFunctionType, type CRecordType, type CType, isInteger, isRecord } from "../../c/types.ts";
import type { AbiVariant } from "../../target/abi.ts";
import type { Target } from "../../target/target.ts";

/** A warning about a function. */
export interface Difference {
  readonly kind: string;
  readonly message: string;
}

type Family = "sysv64" | "win64" | "i386" | "aarch64" | "arm" | "riscv" | "powerpc" | "s390x";

interface Rule extends Difference {
  /** The conventions under which it shows; by default, all that GCC has. */
  readonly on?: readonly Family[];
  /** Whether it shows even in a value that is too large for registers, because the layouts differ. */
  readonly anySize?: boolean;
  /** Tests a value, and every member of it at any depth. */
  readonly type?: (type: CType, target: Target) => boolean;
  /** Tests every member at any depth. */
  readonly field?: (field: CField, target: Target) => boolean;
}

/** `undefined` where no differences have been looked for. */
const FAMILIES: Record<AbiVariant, Family | undefined> = {
  "sysv-x86-64": "sysv64",
  win64: "win64",
  "sysv-i386": "i386",
  win32: undefined,
  aapcs64: "aarch64",
  "apple-arm64": undefined,
  "windows-arm64": undefined,
  arm64ec: undefined,
  aapcs: "arm",
  riscv: "riscv",
  loongarch: "riscv",
  elfv2: "powerpc",
  s390x: "s390x",
  wasm: undefined,
  bpf: undefined,
  nvptx: undefined,
  spir: undefined,
};

/** The largest value that may be passed in registers, or be split into scalars. */
const REGISTER_LIMITS: Record<Family, number> = {
  sysv64: 16,
  win64: 8,
  i386: 16,
  aarch64: 64,
  arm: 64,
  riscv: 32,
  powerpc: 128,
  s390x: 8,
};

const isFloating = (type: CType) => type.kind === "float" || type.kind === "vector" || type.kind === "complex";
const holdsFloat = recordTest((fields) => fields.some(({ type }) => hasFloat(type)));
const hasFloat = (type: CType): boolean => isFloating(baseElement(type)) || holdsFloat(baseElement(type));
const isPacked = ({ definition }: CRecordType) =>
  definition.packed || definition.pack !== undefined || definition.fields?.some((field) => field.packed);

function hasFloatInBitField(type: CRecordType, target: Target): boolean {
  const [first, second] = recordLayout(type, target).fields;
  if (!first?.bits || second === undefined) return false;
  return hasFloat(second.type) && second.offset < sizeOf(first.type, target);
}

function gcc(kind: string, subject: string, tests: Omit<Rule, keyof Difference>): Rule {
  return { kind, message: `GCC and Clang may disagree on ${subject}`, ...tests };
}

const RULES: readonly Rule[] = [
  gcc("float-union", "a union of floats or vectors", {
    on: ["sysv64", "i386", "aarch64", "arm"],
    type: (type) => type.kind === "union" && holdsFloat(type) && fieldsOf(type).every((field) => hasFloat(field.type)),
  }),
  gcc("packed-array", "an array of packed structs", {
    on: ["sysv64"],
    type: (type) => type.kind === "array" && isRecord(type.element) && Boolean(isPacked(type.element)),
  }),
  gcc("unnamed-bit-field", "a record with an unnamed or zero-width bit-field", { field: isUnnamedBitField }),
  gcc("aligned-bit-field", "a record with a bit-field whose alignment is set by an attribute", {
    anySize: true,
    field: ({ bits, align, type }) => bits !== undefined && (align ?? type.typedefAlign) !== undefined,
  }),
  gcc("packed-bit-field", "a packed record with a bit-field", {
    on: ["sysv64", "aarch64", "arm", "riscv"],
    type: (type) => isRecord(type) && Boolean(isPacked(type)) && holdsBitField(type),
  }),
  gcc("float-in-bit-field", "a struct with a float that lies within the type of the bit-field before it", {
    on: ["riscv"],
    type: (type, target) => type.kind === "struct" && hasFloatInBitField(type, target),
  }),
  gcc("flexible-array", "a record with a flexible or zero-length array", {
    field: ({ type }) => type.kind === "array" && (type.length === undefined || isZeroLengthArray(type)),
  }),
  gcc("empty-member", "a record with an empty member", { field: ({ type }) => isEmptyRecord(baseElement(type)) }),
  gcc("wide-vector", "a vector of more than 16 bytes", {
    anySize: true,
    type: (type, target) => type.kind === "vector" && sizeOf(type, target) > 16,
  }),
  gcc("small-vector", "a vector of one element or of fewer than 8 bytes", {
    type: (type, target) => type.kind === "vector" && (type.length === 1 || sizeOf(type, target) < 8),
  }),
  gcc("mmx-vector", "a vector of 8 bytes", {
    on: ["win64"],
    type: (type, target) => type.kind === "vector" && sizeOf(type, target) === 8,
  }),
  gcc("vector-unit", "a vector, since vector registers are optional on this processor", {
    on: ["i386", "arm"],
    anySize: true,
    type: (type) => type.kind === "vector",
  }),
  gcc("bfloat16", "__bf16", { type: (type) => type.kind === "float" && type.name === "__bf16" }),
  gcc("atomic", "a record with an _Atomic member", { field: ({ type }) => baseElement(type).kind === "atomic" }),
  gcc("atomic-record", "an _Atomic struct or union", {
    anySize: true,
    type: (type) => type.kind === "atomic" && isRecord(type.value),
  }),
  gcc("float128", "__float128", {
    on: ["i386", "win64"],
    anySize: true,
    type: (type) => type.kind === "float" && type.name === "__float128",
  }),
  gcc("over-aligned", "a record with a member whose typedef aligns it to 16 bytes or more", {
    on: ["i386"],
    anySize: true,
    field: ({ type }) => (type.typedefAlign ?? baseElement(type).typedefAlign ?? 0) >= 16,
  }),
  gcc("padded-union", "a union that an aligned attribute makes larger", {
    on: ["i386"],
    type: (type) => type.kind === "union" && [type.definition, ...fieldsOf(type)].some(({ align }) => (align ?? 0) > 4),
  }),
  gcc("padding-only", "a record that has a size but holds no data", {
    anySize: true,
    type: (type, target) => isEmptyRecord(type) && sizeOf(type, target) > 0,
  }),
  gcc("empty-record", "an empty struct or union", { on: ["win64"], type: (type) => isEmptyRecord(type) }),
  gcc("complex-integer", "a complex integer", {
    on: ["riscv"],
    type: (type) => type.kind === "complex" && isInteger(type.element),
  }),
];

const holdsBitField: (type: CType) => boolean = recordTest((fields) =>
  fields.some(({ type, bits }) => bits !== undefined || holdsBitField(baseElement(type))),
);

const FASTCALL = gcc("fastcall", "the arguments of a fastcall function that follow a long long or a record", {});

/** For each target, the rules that each record or member matches, as a set of bits. */
const matches = new WeakMap<Target, WeakMap<object, number>>();

/** The warnings for a function, whose types must all have a layout. */
export function knownDifferences(signature: CFunctionType, target: Target): Difference[] {
  const family = familyOf(signature, target);
  let bits = valueBits(signature.returns, family, target);
  for (const param of signature.params) bits |= valueBits(param.type, family, target);
  const found: Difference[] = bits === 0 ? [] : RULES.filter((_, index) => bits & (1 << index));
  if (family === "i386" && isOddFastcall(signature, target)) found.push(FASTCALL);
  return found.map(({ kind, message }) => ({ kind, message }));
}

/** The convention that GCC would follow, on the systems for which code is commonly built with GCC. */
function familyOf({ callingConvention }: CFunctionType, { abi }: Target): Family | undefined {
  const family = abi.hasGcc ? FAMILIES[abi.variant] : undefined;
  if (family === "sysv64" && callingConvention === "ms_abi") return "win64";
  return family === "win64" && callingConvention === "sysv_abi" ? "sysv64" : family;
}

function isOddFastcall({ callingConvention, params }: CFunctionType, target: Target): boolean {
  const isOdd = (type: CType) => isRecord(type) || (isInteger(type) && sizeOf(type, target) > 4);
  return callingConvention === "fastcall" && params.slice(0, -1).some(({ type }) => isOdd(type));
}

function valueBits(type: CType, family: Family | undefined, target: Target): number {
  const { kind } = type;
  if (kind === "integer" || kind === "pointer" || kind === "void" || type === c.float || type === c.double) return 0;
  const bits = matchedBits(type, target);
  if (bits === 0) return 0;
  const isSmall = family !== undefined && sizeOf(type, target) <= REGISTER_LIMITS[family];
  let applying = 0;
  for (let index = 0; family && index < RULES.length; index++) {
    const { on, anySize } = RULES[index];
    if (bits & (1 << index) && (anySize || isSmall) && (!on || on.includes(family))) applying |= 1 << index;
  }
  return applying;
}

function matchedBits(type: CType, target: Target): number {
  let known = matches.get(target);
  if (!known) {
    known = new WeakMap();
    matches.set(target, known);
  }
  const key = isRecord(type) ? type.definition : type;
  let bits = known.get(key);
  if (bits !== undefined) return bits;

  const fields = fieldsOf(type);
  bits = 0;
  for (let index = 0; index < RULES.length; index++) {
    const rule = RULES[index];
    if (rule.type?.(type, target) || (rule.field && fields.some((field) => rule.field?.(field, target))))
      bits |= 1 << index;
  }
  if (type.kind === "array" || type.kind === "complex") bits |= matchedBits(type.element, target);
  for (const field of fields) bits |= matchedBits(field.type, target);
  known.set(key, bits);
  return bits;
}
