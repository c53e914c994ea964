// A call of an intrinsic against the table of intrinsics.

import type { AttributeSet, IntegerRange } from "../../ir/attributes.ts";
import { functionType } from "../../ir/compound-types.ts";
import { ConstantInt } from "../../ir/constants.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { findIntrinsic, signatureViolation } from "../../ir/intrinsics/index.ts";
import type { FunctionType, Type } from "../../ir/types.ts";
import { Constant, type Value } from "../../ir/value.ts";
import { isTargetIntrinsicName } from "../../versions/upgrade/intrinsics.ts";
import { findChange, needsNewCalls, withoutRemoved } from "../../versions/upgrade/old-intrinsics.ts";
import type { Checker } from "../checker.ts";
import { isFoldable } from "../queries/constants.ts";
import type { Violation } from "../violation.ts";
import { type CallRule, findRule } from "./rules.ts";

/** What is worked out once for each intrinsic that a module calls. */
export interface IntrinsicFacts {
  /** Undefined for an older signature, whose calls LLVM rewrites before it checks them. */
  readonly type: FunctionType | undefined;
  readonly violation: Violation;
  readonly immediates: readonly number[];
  readonly rule: CallRule | undefined;
}

const CAN_UNWIND =
  /^llvm\.(donothing|seh\.|coro\.(resume|destroy|await\.suspend)|experimental\.(patchpoint|gc\.statepoint)|wasm\.(re)?throw)/;

function learn({ name, functionType: type, attributes }: IRFunction): IntrinsicFacts {
  const intrinsic = findIntrinsic(name);
  if (intrinsic === undefined) {
    const immediates = attributes.params.flatMap((set, index) => (set.has("immarg") ? [index] : []));
    return { type, violation: undefined, immediates, rule: findRule(name.slice("llvm.".length), false) };
  }
  if (needsNewCalls(name, type)) {
    const change = findChange(name, type);
    const added = change?.added?.(type.params.length).map((value): Type => value.type) ?? [];
    const current = change && functionType(type.returns, [...withoutRemoved(change, type.params), ...added]);
    return {
      type: undefined,
      violation: current && signatureViolation(intrinsic, current),
      immediates: [],
      rule: undefined,
    };
  }
  const violation = signatureViolation(intrinsic, type);
  return { type, violation, immediates: intrinsic.immediates, rule: findRule(intrinsic.name, true) };
}

/** What is known of a callee whose name starts with `llvm.`. */
function factsOf(checker: Checker, callee: IRFunction): IntrinsicFacts {
  const facts = checker.intrinsics.get(callee) ?? learn(callee);
  checker.intrinsics.set(callee, facts);
  return facts;
}

const isLiteral = (argument: Value): boolean => argument.kind === "int" || argument.kind === "float";

function isOutsideRange(argument: Value, own: AttributeSet, declared: AttributeSet): boolean {
  const range = (own.get("range") ?? declared.get("range")) as IntegerRange | undefined;
  if (range?.type === undefined || !(argument instanceof ConstantInt)) return false;
  const fromLower = (value: bigint): bigint => BigInt.asUintN(range.type.bits, value - range.lower);
  return fromLower(argument.signed) >= fromLower(range.upper);
}

function placeViolation(call: Instruction, { name }: IRFunction): Violation {
  if (call.opcode === "invoke") return !CAN_UNWIND.test(name) && "it cannot be invoked; use call";
  return call.opcode === "callbr" && name !== "llvm.amdgcn.kill" && "it cannot be the callee of a callbr";
}

function argumentViolation(
  call: Instruction,
  args: readonly Value[],
  { immediates }: IntrinsicFacts,
  callee: IRFunction,
): Violation {
  const computed = immediates.find((index) => !isLiteral(args[index]) && !isFoldable(args[index]));
  if (computed !== undefined) return `argument ${computed + 1} must be a literal constant`;
  const outside = immediates.find((index) =>
    isOutsideRange(args[index], call.attributes.param(index), callee.attributes.param(index)),
  );
  if (outside !== undefined) return `argument ${outside + 1} is outside its range attribute`;
  if (args.some((argument) => argument.type.kind === "x86_amx" && argument instanceof Constant)) {
    return "an x86_amx argument cannot be a constant";
  }
  const marked = call.attributes.params.findIndex((set, index) => set.has("immarg") && !immediates.includes(index));
  // A target's intrinsic may have immediates that its declaration does not show.
  return marked >= 0 && !isTargetIntrinsicName(callee.name) && `argument ${marked + 1} is not an immarg`;
}

export function checkIntrinsicCall(checker: Checker, call: Instruction, callee: IRFunction, caller: IRFunction): void {
  const facts = factsOf(checker, callee);
  checker.error(call, facts.violation);
  if (facts.type === undefined || facts.violation) return;
  const { args } = call;
  const isRuleReady = (): boolean => facts.immediates.every((index) => isLiteral(args[index]));
  const violation =
    (call.functionType !== facts.type && `it is declared as ${facts.type}, but called as ${call.functionType}`) ||
    (args.length < facts.type.params.length && "it has too few arguments") ||
    placeViolation(call, callee) ||
    argumentViolation(call, args, facts, callee) ||
    (facts.rule !== undefined && isRuleReady() && facts.rule({ checker, call, args, caller }));
  if (violation) checker.error(call, `${checker.name(callee)}: ${violation}`);
}
