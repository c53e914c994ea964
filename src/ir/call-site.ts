import type { AttributeList } from "./attributes.ts";
import type { CallingConvention } from "./calling-conventions.ts";
import type { TailKind } from "./opcodes.ts";
import type { FunctionType } from "./types.ts";
import type { Value } from "./value.ts";

/** Extra operands of a call, such as `[ "funclet"(token %pad) ]`. */
export interface OperandBundle {
  /** The name in quotes. */
  readonly tag: string;
  /** The operands. */
  readonly operands: readonly Value[];
}

/** What a call, invoke or callbr has beside its operands. It never changes, so calls can share one. */
export interface CallSite {
  readonly functionType: FunctionType;
  readonly argumentCount: number;
  readonly callingConvention: CallingConvention;
  readonly attributes: AttributeList;
  readonly tail: TailKind | undefined;
  /** Their operands follow the arguments. */
  readonly bundles: readonly { readonly tag: string; readonly count: number }[];
}

export const NO_BUNDLES: readonly never[] = [];

/** A site that is equal to `site`: the one that the last call of its type has, if that will do. */
export function sharedSite(site: CallSite): CallSite {
  const { functionType } = site;
  const last = functionType.lastSite;
  const passesAlike = last?.callingConvention === site.callingConvention && last.attributes === site.attributes;
  const hasSameOperands = passesAlike && last.argumentCount === site.argumentCount && last.bundles === site.bundles;
  if (hasSameOperands && last.tail === site.tail) return last;
  functionType.lastSite = site;
  return site;
}

/** The site of a call that has just its type's parameters, and no tail marker or bundle. */
export function plainSite(
  functionType: FunctionType,
  callingConvention: CallingConvention,
  attributes: AttributeList,
): CallSite {
  const argumentCount = functionType.params.length;
  return sharedSite({
    functionType,
    argumentCount,
    callingConvention,
    attributes,
    tail: undefined,
    bundles: NO_BUNDLES,
  });
}
