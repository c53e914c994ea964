// What LLVM demands of calls of particular intrinsics, beyond their signatures.

import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import type { Value } from "../../ir/value.ts";
import { lazy } from "../../support/lazy.ts";
import type { Checker } from "../checker.ts";
import type { Violation } from "../violation.ts";
import { numericRules, signedSplice } from "./numeric.ts";
import { needsElementType, runtimeRules } from "./runtime.ts";
import { statepointRules } from "./statepoints.ts";

/** A call whose signature is right, and whose immediates are literal. */
export interface IntrinsicCall {
  readonly checker: Checker;
  readonly call: Instruction;
  readonly args: readonly Value[];
  readonly caller: IRFunction;
}

export type CallRule = (call: IntrinsicCall) => Violation;

/** Each row has a pattern for names, without `llvm.` and suffixes, and a rule for their calls. */
export type RuleTable = readonly (readonly [names: RegExp, rule: CallRule])[];

/** For names that the table of intrinsics lacks. These keep their suffixes, and their signatures are not checked. */
const unlistedRules = lazy(
  (): RuleTable => [
    [/^(aarch64\.lda?xr|arm\.ld[ar]ex)\b/, needsElementType(0)],
    [/^(aarch64\.stl?xr|arm\.st[lr]ex)\b/, needsElementType(1)],
    [/^(experimental\.)?vector\.splice\./, signedSplice],
  ],
);

const listedRules = lazy((): RuleTable => [...numericRules(), ...runtimeRules(), ...statepointRules()]);

/** Joins the rules of all rows that match a name. */
export function findRule(name: string, isListed: boolean): CallRule | undefined {
  const rules = (isListed ? listedRules() : unlistedRules()).filter(([names]) => names.test(name));
  if (rules.length === 0) return undefined;
  return (call) => rules.reduce<Violation>((violation, [, rule]) => violation || rule(call), undefined);
}
