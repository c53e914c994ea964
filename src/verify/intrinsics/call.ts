// A call of an intrinsic against the table of intrinsics.

import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { findIntrinsic, type Intrinsic, signatureFault } from "../../ir/intrinsics/index.ts";
import { type FunctionType, functionType, i1, structType } from "../../ir/types.ts";
import { Constant, type Value } from "../../ir/value.ts";
import type { Checker } from "../checker.ts";
import { type Fault, isFoldable } from "../values.ts";
import { type CallRule, findRule } from "./rules.ts";

/** What is worked out once for each intrinsic that a module calls. */
export interface IntrinsicFacts {
  /** Undefined for an older signature, whose calls LLVM rewrites before it checks them. */
  readonly type: FunctionType | undefined;
  readonly fault: Fault;
  readonly immediates: readonly number[];
  readonly rule: CallRule | undefined;
}

/** The numbers of parameters that these had in older versions of LLVM. */
const OLDER_COUNTS: readonly (readonly [names: string, ...counts: number[]])[] = [
  ["ctlz cttz", 1],
  ["coro.end lifetime.start lifetime.end", 2],
  ["objectsize", 2, 3],
  ["dbg.value ptr.annotation var.annotation masked.load masked.store masked.gather masked.scatter", 4],
  ["memcpy memmove memset", 5],
];

const CAN_UNWIND =
  /^llvm\.(donothing|seh\.|coro\.(resume|destroy|await\.suspend)|experimental\.(patchpoint|gc\.statepoint)|wasm\.(re)?throw)/;

function hasOlderSignature({ name }: Intrinsic, { params, returns }: FunctionType): boolean {
  if ((name === "coro.end" || name === "coro.end.async") && returns === i1) return true;
  return OLDER_COUNTS.some(([names, ...counts]) => counts.includes(params.length) && names.split(" ").includes(name));
}

/** LLVM takes any struct for the literal one that an intrinsic returns. */
function withLiteralResult(intrinsic: Intrinsic, type: FunctionType): FunctionType {
  if (intrinsic.returns.form !== "struct" || type.returns.kind !== "struct") return type;
  return functionType(structType(type.returns.fields), type.params, { variadic: type.variadic });
}

function learn({ name, functionType: type, attributes }: IRFunction): IntrinsicFacts {
  const intrinsic = findIntrinsic(name);
  if (intrinsic === undefined) {
    const immediates = attributes.params.flatMap((set, index) => (set.has("immarg") ? [index] : []));
    return { type, fault: undefined, immediates, rule: findRule(name.slice("llvm.".length)) };
  }
  if (hasOlderSignature(intrinsic, type)) return { type: undefined, fault: undefined, immediates: [], rule: undefined };
  const fault = signatureFault(intrinsic, withLiteralResult(intrinsic, type));
  return { type, fault, immediates: intrinsic.immediates, rule: findRule(intrinsic.name) };
}

/** What is known of a callee whose name starts with `llvm.`. */
export function factsOf(checker: Checker, callee: IRFunction): IntrinsicFacts {
  const facts = checker.intrinsics.get(callee) ?? learn(callee);
  checker.intrinsics.set(callee, facts);
  return facts;
}

const isLiteral = (argument: Value): boolean => argument.kind === "int" || argument.kind === "float";

function placeFault(call: Instruction, { name }: IRFunction): Fault {
  if (call.opcode === "invoke") return !CAN_UNWIND.test(name) && "it cannot be invoked; use call";
  return call.opcode === "callbr" && name !== "llvm.amdgcn.kill" && "it cannot be the callee of a callbr";
}

function argumentFault(
  call: Instruction,
  args: readonly Value[],
  { immediates }: IntrinsicFacts,
  callee: IRFunction,
): Fault {
  const computed = immediates.find((index) => !isLiteral(args[index]) && !isFoldable(args[index]));
  if (computed !== undefined) return `argument ${computed + 1} must be a literal constant`;
  if (args.some((argument) => argument.type.kind === "x86_amx" && argument instanceof Constant)) {
    return "an x86_amx argument cannot be a constant";
  }
  const marked = call.attributes.params.findIndex((set, index) => set.has("immarg") && !immediates.includes(index));
  // A target's intrinsic may have immediates that its declaration does not show.
  return marked >= 0 && findIntrinsic(callee.name) !== undefined && `argument ${marked + 1} is not an immarg`;
}

export function checkIntrinsicCall(checker: Checker, call: Instruction, callee: IRFunction, caller: IRFunction): void {
  const facts = factsOf(checker, callee);
  if (facts.type === undefined) return;
  if (facts.fault) {
    checker.error(call, facts.fault);
    return;
  }
  const { args } = call;
  const isRuleReady = (): boolean => facts.immediates.every((index) => isLiteral(args[index]));
  const fault =
    (call.functionType !== facts.type && `it is declared as ${facts.type}, but called as ${call.functionType}`) ||
    (args.length < facts.type.params.length && "it has too few arguments") ||
    placeFault(call, callee) ||
    argumentFault(call, args, facts, callee) ||
    (facts.rule !== undefined && isRuleReady() && facts.rule({ checker, call, args, caller }));
  if (fault) checker.error(call, `${checker.name(callee)}: ${fault}`);
}
