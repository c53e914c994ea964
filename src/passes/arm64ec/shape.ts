// What a thunk needs to know of a signature: how each value is passed on the two sides. Signatures of one shape share
// their thunks, whose names spell the shape ("Overview of ARM64EC ABI conventions", Entry and exit thunks).
import type { AttributeList } from "../../ir/attributes.ts";
import { type DataLayout, isScalable, isSized } from "../../ir/data-layout.ts";
import { type FunctionType, half, i64, intType, ptr, type Type, voidType } from "../../ir/types.ts";
import { UnsupportedError } from "../../support/errors.ts";

/** One argument or result. */
export interface Slot {
  /** Its part of a thunk's name. */
  readonly code: string;
  /** How x64 holds it: as Arm64 does, as the bits of an integer, or in memory. */
  readonly carrier: "same" | "bits" | "memory";
  readonly native: Type;
  readonly x64: Type;
  /** Its size in x64's memory, where that is less than the size of `native`. */
  readonly exactSize?: number;
}

export interface Shape {
  /** What follows `$cdecl$` in a thunk's name. */
  readonly code: string;
  readonly result: Slot;
  /** What the first parameter points to, if both sides return through it. */
  readonly sret: Type | undefined;
  /** For a variadic function, the four argument registers; see `STACK_ARGUMENTS`. */
  readonly params: readonly Slot[];
  readonly variadic: boolean;
}

/** A function or a call. */
export interface Signature {
  readonly functionType: FunctionType;
  readonly attributes: AttributeList;
}

const same = (code: string, type: Type): Slot => ({ code, carrier: "same", native: type, x64: type });

const NOTHING = same("v", voidType);
const WORD = same("i8", i64);
const RESULT_ADDRESS = same("", ptr);
export const ARGUMENT_REGISTERS = 4;

/** A variadic call passes the address of its arguments on the stack in x4, and their size in x5. */
export const STACK_ARGUMENTS: readonly Type[] = [ptr, i64];

/** MSVC has no 16-bit floats, so their codes are LLVM's. */
const SCALAR_CODES: Readonly<Record<string, string | undefined>> = {
  half: "__llvm_h__",
  bfloat: "__llvm_bf16__",
  float: "f",
  double: "d",
};
const ARRAY_CODES: Readonly<Record<string, string | undefined>> = { half: "__llvm_H__", float: "F", double: "D" };
export const REGISTER_SIZES = [1, 2, 4, 8];

/** Corrects the slot of the parameter at an index, or with no index that of the result. */
export type Refinement = (slot: Slot, index?: number) => Slot;

/** `subject` names the function or the call, for an error. */
export function shapeOf(
  { functionType, attributes }: Signature,
  layout: DataLayout,
  subject: string,
  refine: Refinement = (slot) => slot,
): Shape {
  const refuse = (type: Type): never => {
    throw new UnsupportedError(
      `An Arm64EC thunk cannot carry ${type}, which ${subject} takes or returns. Pass a pointer to it instead.`,
    );
  };
  const slot = (type: Type): Slot => slotOf(type, layout) ?? refuse(type);
  const { returns, variadic } = functionType;

  // A C++ method returns a class through an ordinary argument, whose address it also gives back.
  const returnsAddress = [0, 1].some((at) => attributes.param(at).has("sret") && attributes.param(at).has("inreg"));
  const sret = returnsAddress ? undefined : (attributes.param(0).get("sret") as Type | undefined);
  const result = returnsAddress ? WORD : returns === voidType ? NOTHING : refine(slot(returns));

  const hidden = sret === undefined ? [] : [RESULT_ADDRESS];
  const visible = variadic
    ? new Array<Slot>(ARGUMENT_REGISTERS - hidden.length).fill(WORD)
    : functionType.params.slice(hidden.length).map((type, at) => refine(slot(type), hidden.length + at));
  const resultCode = sret === undefined ? result.code : slot(sret).code;
  const paramCodes = variadic ? "varargs" : visible.map(({ code }) => code).join("") || NOTHING.code;
  return { code: `${resultCode}$${paramCodes}`, result, sret, params: [...hidden, ...visible], variadic };
}

function slotOf(given: Type, layout: DataLayout): Slot | undefined {
  if (!isSized(given) || isScalable(given)) return undefined;
  if (given.kind === "float") {
    const code = SCALAR_CODES[given.format];
    // The back end has no rule for a bfloat in a thunk, but it lies where a half does.
    return code === undefined ? undefined : same(code, given.bits === 16 ? half : given);
  }
  const type = given.kind === "struct" && given.fields.length === 1 ? given.fields[0] : given;
  const bits = layout.sizeInBits(type);
  if ((type.kind === "integer" || type.kind === "pointer") && bits <= 64) return WORD;

  const size = Math.floor(bits / 8);
  const floats = type.kind === "array" && type.element.kind === "float" ? ARRAY_CODES[type.element.format] : undefined;
  const code = floats === undefined ? `m${size === 4 ? "" : size}` : `${floats}${size}`;
  const fitsRegister = floats === undefined ? REGISTER_SIZES.includes(size) : size <= 8;
  if (!fitsRegister) return { code, carrier: "memory", native: type, x64: ptr };
  if (size === 0 || layout.storeSizeOf(type) !== size) return undefined;
  return { code, carrier: "bits", native: type, x64: intType(bits) };
}

/**
 * Spells the Arm64 registers of a shape where its code leaves them open: `m16` stands alike for two words, four floats,
 * a vector and an `i128`. Thunks of one name are interchangeable only if this is the same too.
 */
export function registerCode({ result, sret, params }: Shape, layout: DataLayout): string {
  const codes = [result, ...params].map(({ code, native }) => (code[0] === "m" ? registersOf(native, layout) : ""));
  return (sret === undefined ? "" : "s") + codes.join("_");
}

function registersOf(type: Type, layout: DataLayout): string {
  if (type.kind === "struct") return type.fields.map((field) => registersOf(field, layout)).join("");
  if (type.kind === "array") {
    const element = registersOf(type.element, layout);
    // Past eight elements the registers have run out, and the size tells the rest.
    return element.repeat(Math.min(type.length, 8));
  }
  return `${type.kind === "float" || type.kind === "vector" ? "v" : "x"}${layout.sizeOf(type)}`;
}
