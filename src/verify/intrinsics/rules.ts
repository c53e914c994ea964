// What LLVM demands of calls of particular intrinsics, beyond their signatures.

import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import type { Value } from "../../ir/value.ts";
import type { Checker } from "../checker.ts";
import type { Fault } from "../values.ts";
import { NUMERIC_RULES } from "./numeric.ts";
import { RUNTIME_RULES } from "./runtime.ts";
import { STATEPOINT_RULES } from "./statepoints.ts";

/** A call whose signature is right, and whose immediates are literal. */
export interface IntrinsicCall {
  readonly checker: Checker;
  readonly call: Instruction;
  readonly args: readonly Value[];
  readonly caller: IRFunction;
}

export type CallRule = (call: IntrinsicCall) => Fault;

/** Each row has a pattern for names, without `llvm.` and suffixes, and a rule for their calls. */
export type RuleTable = readonly (readonly [names: RegExp, rule: CallRule])[];

/** Joins the rules of all rows that match a name. */
export function findRule(name: string): CallRule | undefined {
  const rules = [...NUMERIC_RULES, ...RUNTIME_RULES, ...STATEPOINT_RULES].filter(([names]) => names.test(name));
  if (rules.length === 0) return undefined;
  return (call) => rules.reduce<Fault>((fault, [, rule]) => fault || rule(call), undefined);
}
