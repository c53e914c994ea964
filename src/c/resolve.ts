// What a target makes of the types that C leaves open: integer widths, enums and `va_list`.
import { UsageError } from "../support/errors.ts";
import type { DataModel, StandardInteger } from "../target/data-model.ts";
import type { Target } from "../target/target.ts";
import { c } from "./constructors.ts";
import { spell } from "./spell.ts";
import {
  type CBitIntType,
  type CBoolType,
  type CEnumDefinition,
  type CEnumType,
  type CFloatType,
  type CIntegerType,
  type CType,
  type CVaListType,
  decay,
} from "./types.ts";

/** A type whose representation the target has determined, at its top level. */
export type ResolvedType = Exclude<CType, CEnumType | CVaListType>;

/** The IR type in which a floating type is held. */
export type FloatFormat = "half" | "bfloat" | "float" | DataModel["longDoubleFormat"];

export const STANDARD_INTEGERS: Record<StandardInteger, CIntegerType> = {
  "unsigned short": c.unsignedShort,
  int: c.int,
  "unsigned int": c.unsignedInt,
  long: c.long,
  "unsigned long": c.unsignedLong,
  "long long": c.longLong,
  "unsigned long long": c.unsignedLongLong,
};

const FLOAT_FORMATS = {
  _Float16: "half",
  __fp16: "half",
  __bf16: "bfloat",
  float: "float",
  double: "double",
  __float128: "fp128",
} as const;

const VA_LISTS: Record<DataModel["vaList"], () => ResolvedType> = {
  "char-pointer": () => c.pointer(c.char),
  "void-pointer": () => c.voidPointer,
  // System V AMD64 ABI, 3.5.7
  "x86-64": () => {
    const areas = { overflow_arg_area: c.voidPointer, reg_save_area: c.voidPointer };
    return c.array(c.struct("__va_list_tag", { gp_offset: c.unsignedInt, fp_offset: c.unsignedInt, ...areas }), 1);
  },
  // s390x ELF ABI, 1.2.4
  s390x: () => {
    const areas = { __overflow_arg_area: c.voidPointer, __reg_save_area: c.voidPointer };
    return c.array(c.struct("__va_list_tag", { __gpr: c.long, __fpr: c.long, ...areas }), 1);
  },
  // AAPCS64, 10.1.5
  aarch64: () => {
    const areas = { __stack: c.voidPointer, __gr_top: c.voidPointer, __vr_top: c.voidPointer };
    return c.struct("__va_list", { ...areas, __gr_offs: c.int, __vr_offs: c.int });
  },
  // AAPCS, 8.1.4
  arm: () => c.struct("__va_list", { __ap: c.voidPointer }),
};

const vaLists: Partial<Record<DataModel["vaList"], ResolvedType>> = {};

/** Replaces an enum by its integer type, and `va_list` by the target's definition. Other types come back as they are. */
export function resolveType(type: CType, target: Target): ResolvedType {
  if (type.kind === "enum") return underlyingType(type, target);
  if (type.kind !== "va_list") return type;
  const form = target.dataModel.vaList;
  vaLists[form] ??= VA_LISTS[form]();
  return vaLists[form];
}

/** The type as a call sees it: resolved, decayed to a pointer if an array, and with no typedef's alignment. */
export function parameterType(type: CType, target: Target): ResolvedType {
  const { kind } = type;
  const isSettled = kind === "integer" || kind === "pointer" || kind === "float" || kind === "struct";
  const resolved = isSettled ? type : resolveType(decay(resolveType(type, target)), target);
  return resolved.typedefAlign === undefined ? resolved : { ...resolved, typedefAlign: undefined };
}

/** The number of value bits, sign included: 1 for `_Bool`, and 7 for `_BitInt(7)`. */
export function integerBits(type: CBoolType | CIntegerType | CBitIntType | CEnumType, target: Target): number {
  if (type.kind === "bool") return 1;
  if (type.kind === "bitint") return type.bits;
  if (type.kind === "enum") return integerBits(underlyingType(type, target), target);
  const model = target.dataModel;
  switch (type.rank) {
    case "char":
      return 8;
    case "short":
      return 16;
    case "int":
      return 32;
    case "long":
      return model.longSize * 8;
    case "long long":
      return 64;
    case "__int128":
      return 128;
    case "intptr":
      return model.pointerSize * 8;
    case "wchar":
      return integerBits(STANDARD_INTEGERS[model.wcharType], target);
  }
}

/** Whether `type` is a signed integer type. */
export function isSigned(type: CType, target: Target): boolean {
  if (type.kind === "enum") return isSigned(underlyingType(type, target), target);
  if (type.kind === "bitint") return type.signed;
  if (type.kind !== "integer") return false;
  const model = target.dataModel;
  return type.signed ?? (type.rank === "char" ? model.charIsSigned : model.wcharType === "int");
}

/** The name of the IR type that holds a floating type. */
export function floatFormat(type: CFloatType, target: Target): FloatFormat {
  return type.name === "long double" ? target.dataModel.longDoubleFormat : FLOAT_FORMATS[type.name];
}

/** Whether an integer type can hold `value`. */
export function fits(value: bigint, type: Parameters<typeof integerBits>[0], target: Target): boolean {
  return value === wrap(value, type, target);
}

/** `value` reduced to the width of an integer type. */
export function wrap(value: bigint, type: Parameters<typeof integerBits>[0], target: Target): bigint {
  const bits = integerBits(type, target);
  return isSigned(type, target) ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value);
}

const SIGNED_ENUM_TYPES = [c.signedChar, c.short, c.int, c.long, c.longLong];
const UNSIGNED_ENUM_TYPES = [c.unsignedChar, c.unsignedShort, c.unsignedInt, c.unsignedLong, c.unsignedLongLong];
const enumRanges = new WeakMap<CEnumDefinition, readonly [bigint, bigint]>();

/** The integer type that represents an enum. */
export function underlyingType(type: CEnumType, target: Target): CIntegerType | CBoolType {
  const { definition } = type;
  const { underlying, constants, packed, error } = definition;
  if (error) throw error;
  if (underlying?.kind === "integer" || underlying?.kind === "bool") return underlying;
  if (target.dataModel.dialect === "msvc") return c.int;
  if (!constants) throw new UsageError(`'${spell(type)}' is only declared, so it has no size.`);

  let range = enumRanges.get(definition);
  if (!range) {
    let [least, most] = [0n, 0n];
    for (const value of constants.values()) {
      if (value < least) least = value;
      if (value > most) most = value;
    }
    range = [least, most];
    enumRanges.set(definition, range);
  }
  const [least, most] = range;
  const candidates = least < 0n ? SIGNED_ENUM_TYPES : UNSIGNED_ENUM_TYPES;
  for (let index = packed ? 0 : 2; index < candidates.length - 1; index++) {
    if (fits(least, candidates[index], target) && fits(most, candidates[index], target)) return candidates[index];
  }
  return candidates[candidates.length - 1];
}

/** Why the target has no such scalar type, if it has none. */
export function unavailable(type: CType, target: Target): string | undefined {
  const model = target.dataModel;
  let exists = true;
  if (type.kind === "integer") exists = type.rank !== "__int128" || model.hasInt128;
  else if (type.kind === "bitint") exists = type.bits <= model.maxBitIntBits;
  else if (type.kind !== "float") return undefined;
  else if (type.name === "_Float16") exists = model.hasFloat16;
  else if (type.name === "__bf16") exists = model.hasBFloat16;
  else if (type.name === "__float128") exists = model.hasFloat128;
  return exists ? undefined : `${spell({ ...type, typedefName: undefined })} does not exist on ${target.name}`;
}
