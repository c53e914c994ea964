import { bundleOf, callHas, callsIntrinsic, isIntrinsic } from "../analysis/calls.ts";
import { isInstruction, stripPointerCasts } from "../analysis/operands.ts";
import { AttributeList, type AttributeSet } from "../ir/attributes.ts";
import type { ConstantExpression } from "../ir/constant-expression.ts";
import { ConstantInt } from "../ir/constants.ts";
import { Argument, IRFunction } from "../ir/function.ts";
import { InlineAsm, parseConstraints } from "../ir/inline-asm.ts";
import type { Instruction } from "../ir/instruction.ts";
import { FLAG_BITS, OPCODES } from "../ir/opcodes.ts";
import { i32, i64, type Type } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { lazy } from "../support/lazy.ts";
import { attributeFacts, checkAttributes } from "./attributes.ts";
import type { Checker } from "./checker.ts";
import { checkIntrinsicCall } from "./intrinsics/call.ts";
import { mustTailViolation } from "./musttail.ts";
import { plural, type Violation } from "./violation.ts";

/** The conventions of entry points, which only a driver or the hardware starts. */
const NOT_CALLABLE = /^(amdgpu_(cs|es|gs|hs|ls|ps|vs|kernel|cs_chain|cs_chain_preserve|gfx_whole_wave)|spir_kernel)$/;

export function checkCall(checker: Checker, call: Instruction, caller: IRFunction): void {
  const { site } = call;
  const callee = call.first as Value;
  const { attributes, callingConvention } = site;
  if (callingConvention !== "ccc" && NOT_CALLABLE.test(callingConvention)) {
    checker.error(call, `a function with the convention ${callingConvention} cannot be called`);
  }
  const isRestricted =
    attributes !== AttributeList.empty &&
    checkAttributes(checker, call, attributes, site.functionType).restrictsArguments;
  if (!attributes.function.isEmpty) checker.error(call, siteAttributeViolation(call, attributes.function));
  if (isRestricted || (callee instanceof IRFunction && attributeFacts(checker, callee.attributes).restrictsArguments)) {
    checkArguments(checker, call);
  }
  if (site.bundles.length > 0) checkBundles(checker, call);
  if (site.tail === "musttail") checker.error(call, mustTailViolation(call, caller));

  if (isIntrinsic(callee)) checkIntrinsicCall(checker, call, callee, caller);
  else {
    if (callee instanceof InlineAsm) checker.error(call, assemblyViolation(call, callee));
    else if (call.info === OPCODES.callbr) checker.error(call, "callbr can only call inline assembly");
    const special = site.functionType.parts.find(isForIntrinsics);
    if (special !== undefined && isMisplaced(special, call)) {
      checker.error(call, `only an intrinsic can take or return ${special}`);
    }
  }
}

export function isForIntrinsics({ kind }: Type): boolean {
  return kind === "token" || kind === "metadata" || kind === "x86_amx";
}

/** A direct call leaves its result, and any x86_amx, to the check of the callee. */
function isMisplaced(special: Type, call: Instruction): boolean {
  const takesIt = call.functionType.params.some((param) => isForIntrinsics(param) && param.kind !== "x86_amx");
  return takesIt || (special === call.type && !directCallee(call));
}

/** The function that a call names, if it calls it by its own type. */
function directCallee({ callee, functionType }: Instruction): IRFunction | undefined {
  return callee instanceof IRFunction && callee.functionType === functionType ? callee : undefined;
}

function siteAttributeViolation(call: Instruction, set: AttributeSet): Violation {
  const callee = call.first;
  if (set.has("speculatable") && !isIntrinsic(callee)) {
    const calleeHasIt = callee instanceof IRFunction && callee.attributes.function.has("speculatable");
    if (!calleeHasIt) return "a call can be speculatable only if its callee is";
  }
  const isMisplaced = set.has("preallocated") && !callsIntrinsic(call, "call.preallocated.arg");
  return isMisplaced && "as an attribute of a call, preallocated is only for llvm.call.preallocated.arg";
}

function isInBounds(gep: Instruction | ConstantExpression): boolean {
  return (gep.bits & FLAG_BITS.inbounds) !== 0;
}

function checkArguments(checker: Checker, call: Instruction): void {
  for (const [index, argument] of call.args.entries()) {
    const violation = argumentViolation(call, index, argument);
    checker.error(call, violation && `argument ${index + 1} ${violation}`);
  }
}

function argumentViolation(call: Instruction, index: number, argument: Value): Violation {
  const own = call.attributes.param(index);
  const declared = directCallee(call)?.attributes.param(index);
  if (own.isEmpty && (declared === undefined || declared.isEmpty)) return undefined;
  const has = (name: string): boolean => own.has(name) || declared?.has(name) === true;

  if (has("inalloca") && index === call.site.argumentCount - 1) {
    const source = stripPointerCasts(argument, isInBounds);
    if (isInstruction(source, "alloca") && !source.hasFlag("inalloca")) return "is inalloca, but its alloca is not";
  }
  if (index >= call.functionType.params.length) return undefined;
  if (has("swifterror")) {
    const source = stripPointerCasts(argument, isInBounds);
    const isMarked = isInstruction(source, "alloca")
      ? source.hasFlag("swifterror")
      : argument instanceof Argument && argument.attributes.has("swifterror");
    if (!isMarked) return "is swifterror, so it must be a swifterror alloca or parameter";
  }
  if (has("preallocated") && (bundleOf(call, "preallocated") !== undefined) === (call.tail === "musttail")) {
    return 'is preallocated, so the call needs a "preallocated" bundle or to be musttail, but not both';
  }
  return undefined;
}

function assemblyViolation(call: Instruction, assembly: InlineAsm): Violation {
  const constraints = parseConstraints(assembly.constraints) ?? [];
  const passed = constraints.filter(({ role, indirect }) => role === "input" || (role === "output" && indirect));
  const { args } = call;
  for (const [index, { indirect }] of passed.entries()) {
    const hasType = call.attributes.param(index).has("elementtype");
    if (indirect && !(hasType && args[index]?.type.kind === "pointer")) {
      return `argument ${index + 1} has an indirect constraint, so it must be a pointer with an elementtype attribute`;
    }
    if (!indirect && hasType) return `argument ${index + 1} has elementtype, which is only for indirect constraints`;
  }
  const labels = constraints.filter(({ role }) => role === "label").length;
  if (call.info !== OPCODES.callbr) return labels > 0 && "label constraints are only for callbr";
  if (assembly.options.unwind) return "the assembly of a callbr cannot unwind";
  const targets = call.successors.length - 1;
  return (
    labels !== targets && `there are ${plural(labels, "label constraint")} for ${plural(targets, "indirect block")}`
  );
}

const ATTACHED_CALL = /^(llvm\.objc\.|objc_)(retain|claim|unsafeClaim)AutoreleasedReturnValue$/;

type BundleRule = readonly [wanted: string, accepts: (operands: readonly Value[], call: Instruction) => boolean];

const isConstantI32 = (value: Value): boolean => value instanceof ConstantInt && value.type === i32;
const ANYTHING: BundleRule = ["anything", () => true];
const one = (wanted: string, test: (operand: Value, call: Instruction) => boolean): BundleRule => [
  wanted,
  (operands, call) => operands.length === 1 && test(operands[0], call),
];

/** The bundles that LLVM knows. A call may have one of each. */
const bundleRules = lazy(
  () =>
    new Map<string, BundleRule>([
      ["deopt", ANYTHING],
      ["gc-transition", ANYTHING],
      ["gc-live", ANYTHING],
      ["cfguardtarget", one("one operand", () => true)],
      ["funclet", one("one catchpad or cleanuppad", (pad) => isInstruction(pad, "catchpad", "cleanuppad"))],
      ["kcfi", one("one constant i32", isConstantI32)],
      [
        "preallocated",
        one("the token of llvm.call.preallocated.setup", (token) => callsIntrinsic(token, "call.preallocated.setup")),
      ],
      [
        "convergencectrl",
        one("the token of a convergence intrinsic", (token) => callsIntrinsic(token, "experimental.convergence")),
      ],
      [
        "ptrauth",
        [
          "a constant i32 and an i64, on an indirect call",
          (operands, call) =>
            operands.length === 2 && isConstantI32(operands[0]) && operands[1].type === i64 && !directCallee(call),
        ],
      ],
      [
        "clang.arc.attachedcall",
        one(
          "one of the runtime's functions for autoreleased results, on a call that returns a pointer",
          (target, call) => {
            const returnsObject =
              call.type.kind === "pointer" || (call.type.kind === "void" && callHas(call, "noreturn"));
            return returnsObject && target instanceof IRFunction && ATTACHED_CALL.test(target.name);
          },
        ),
      ],
    ]),
);

function checkBundles(checker: Checker, call: Instruction): void {
  const seen = new Set<string>();
  for (const { tag, operands } of call.bundles) {
    const rule = bundleRules().get(tag);
    if (rule === undefined) continue;
    checker.error(call, seen.has(tag) && `the call has more than one "${tag}" bundle`);
    checker.error(call, !rule[1](operands, call) && `a "${tag}" bundle takes ${rule[0]}`);
    seen.add(tag);
  }
}
