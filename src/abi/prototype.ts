// Turns a classification into the IR signature that a declaration, a definition and a call all share.
import type { CallingConvention } from "../ir/calling-conventions.ts";
import { functionType } from "../ir/compound-types.ts";
import { type FunctionType, ptr, type Type, voidType } from "../ir/types.ts";
import type { Target } from "../target/target.ts";
import { memoryType } from "./ir-types.ts";
import type { Classification, IndirectPassing, Passing } from "./passing.ts";

/** The attributes of one IR parameter or result that are part of the convention. Only those that apply are present. */
export type AbiAttributes = {
  readonly signext?: true;
  readonly zeroext?: true;
  readonly noext?: true;
  readonly inreg?: true;
  readonly alignstack?: number;
  readonly byval?: Type;
  readonly sret?: Type;
  readonly inalloca?: Type;
  readonly align?: number;
};

/** An IR argument or result. */
export interface IrSlot {
  readonly type: Type;
  readonly attributes: AbiAttributes;
}

/** The IR arguments that carry one C argument. */
export interface IrRange {
  /** The index of the first. */
  readonly first: number;
  /** How many; 0 for an argument that is ignored or lies in the `inalloca` frame. */
  readonly count: number;
  /** The index of the unused argument before them, which takes `poison`. */
  readonly padding: number | undefined;
  /** Where the hidden size of a `pass_object_size` parameter goes. */
  readonly objectSize: IrRange | undefined;
}

/** A C signature in IR. */
export interface Prototype {
  readonly type: FunctionType;
  readonly callingConvention: CallingConvention;
  readonly result: IrSlot;
  /** Every IR argument of the call. The variadic ones follow those of `type`. */
  readonly params: readonly IrSlot[];
  /** For each of the classification's `args`, its place in `params`. */
  readonly ranges: readonly IrRange[];
  /** The index of the result's address. */
  readonly sret: number | undefined;
  /** The index of the `inalloca` frame's address. */
  readonly inalloca: number | undefined;
}

// Shared, so that a caller can tell by identity that it has seen them before.
export const NO_ATTRIBUTES: AbiAttributes = Object.freeze({});
const INREG: AbiAttributes = Object.freeze({ inreg: true });
const NOEXT: AbiAttributes = Object.freeze({ noext: true });
const SIGNEXT: AbiAttributes = Object.freeze({ signext: true });
const ZEROEXT: AbiAttributes = Object.freeze({ zeroext: true });
const VARIADIC = { variadic: true };

export function lowerPrototype(classification: Classification, target: Target): Prototype {
  const { result, args, fixedCount, variadic, inallocaFrame, callingConvention } = classification;
  const params: IrSlot[] = [];
  const ranges: IrRange[] = [];
  if (result.kind === "indirect") params.push({ type: ptr, attributes: inMemory("sret", result, target) });
  for (let index = 0; index < fixedCount; index++) ranges.push(addSlots(params, args[index], target));
  const inalloca = inallocaFrame && params.push({ type: ptr, attributes: { inalloca: inallocaFrame } }) - 1;
  const fixedTypes: Type[] = [];
  for (let index = 0; index < params.length; index++) fixedTypes.push(params[index].type);
  for (let index = fixedCount; index < args.length; index++) ranges.push(addSlots(params, args[index], target));

  const returned = resultSlot(result, target);
  return {
    type: functionType(returned.type, fixedTypes, variadic ? VARIADIC : undefined),
    callingConvention,
    result: returned,
    params,
    ranges,
    sret: result.kind === "indirect" ? 0 : undefined,
    inalloca,
  };
}

/** Adds the IR arguments that carry a C argument. */
function addSlots(params: IrSlot[], passing: Passing, target: Target): IrRange {
  const paddingType = passing.kind === "expand" ? passing.padding : undefined;
  const padding = paddingType && params.push({ type: paddingType, attributes: INREG }) - 1;
  const first = params.length;
  const attributes = attributesOf(passing, target);
  const types = argumentTypes(passing);
  for (let index = 0; index < types.length; index++) params.push({ type: types[index], attributes });
  const objectSize = passing.objectSize && addSlots(params, passing.objectSize, target);
  return { first, count: types.length, padding, objectSize };
}

/** The types of the IR arguments that carry a C argument. */
function argumentTypes(passing: Passing): readonly Type[] {
  switch (passing.kind) {
    case "direct":
      return passing.flatten ? passing.irType.parts : [passing.irType];
    case "extend":
      return [passing.irType];
    case "indirect":
      return [ptr];
    case "expand":
    case "coerce-and-expand":
      return passing.parts.map((part) => part.irType);
    default:
      return [];
  }
}

/** A header passes the same few records many times, so their attributes are shared too. */
const memoryAttributes = { sret: new WeakMap<Type, AbiAttributes>(), byval: new WeakMap<Type, AbiAttributes>() };

function inMemory(name: "sret" | "byval", { type, align, inreg }: IndirectPassing, target: Target): AbiAttributes {
  const irType = memoryType(type, target);
  let attributes = memoryAttributes[name].get(irType);
  if (attributes?.align !== align) {
    attributes = Object.freeze(name === "sret" ? { sret: irType, align } : { byval: irType, align });
    memoryAttributes[name].set(irType, attributes);
  }
  return withInreg(attributes, inreg && name === "sret");
}

function resultSlot(result: Passing, target: Target): IrSlot {
  if ("irType" in result) return { type: result.irType, attributes: attributesOf(result, target) };
  return { type: result.kind === "inalloca" ? ptr : voidType, attributes: NO_ATTRIBUTES };
}

function attributesOf(passing: Passing, target: Target): AbiAttributes {
  switch (passing.kind) {
    case "direct":
      if (passing.alignStack !== undefined) return { alignstack: passing.alignStack };
      return withInreg(passing.noext ? NOEXT : NO_ATTRIBUTES, passing.inreg);
    case "extend":
      return withInreg(passing.signed ? SIGNEXT : ZEROEXT, passing.inreg);
    case "indirect":
      if (passing.byval) return inMemory("byval", passing, target);
      return withInreg(NO_ATTRIBUTES, passing.inreg);
    default:
      return NO_ATTRIBUTES;
  }
}

function withInreg(attributes: AbiAttributes, inreg: boolean): AbiAttributes {
  if (!inreg) return attributes;
  return attributes === NO_ATTRIBUTES ? INREG : { ...attributes, inreg };
}
