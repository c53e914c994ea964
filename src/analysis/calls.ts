// Queries on calls, shared by several groups of rules.

import { IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import type { Value } from "../ir/value.ts";

export function isIntrinsic(value: Value | null): value is IRFunction {
  return value instanceof IRFunction && value.symbol.startsWith("llvm.");
}

/** Whether a value is a call of the intrinsic `name`, with any suffixes. */
export function callsIntrinsic(
  value: Value | undefined,
  name: string,
): value is Instruction & { readonly isCall: true } {
  if (!(value instanceof Instruction && value.isCall && isIntrinsic(value.first))) return false;
  return `${value.first.name}.`.startsWith(`llvm.${name}.`);
}

/** The operands of a call's bundle, if it has one with this tag. */
export function bundleOf(call: Instruction, tag: string): readonly Value[] | undefined {
  return call.site.bundles.length === 0 ? undefined : call.bundles.find((bundle) => bundle.tag === tag)?.operands;
}

/** Whether a call has a function attribute, of its own or from its callee. */
export function callHas(call: Instruction, name: string): boolean {
  const { callee } = call;
  return call.attributes.function.has(name) || (callee instanceof IRFunction && callee.attributes.function.has(name));
}
