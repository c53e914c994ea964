// The rules of intrinsics that deal with memory, frames, runtimes and the optimiser.

import { bundleOf, callHas, callsIntrinsic, isIntrinsic } from "../../analysis/calls.ts";
import { isInstruction, stripPointerCasts } from "../../analysis/operands.ts";
import { isNode } from "../../analysis/scopes.ts";
import { findAttribute } from "../../ir/attribute-table.ts";
import type { Block } from "../../ir/block.ts";
import type { OperandBundle } from "../../ir/call-site.ts";
import { isSized } from "../../ir/data-layout.ts";
import { isZero } from "../../ir/equality.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalValue, GlobalVariable } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import { i1, scalarOf } from "../../ir/types.ts";
import { shapedLike } from "../../ir/typing/operands.ts";
import { usesOf } from "../../ir/uses.ts";
import { Constant, type Value } from "../../ir/value.ts";
import { scopeListViolation } from "../attachments.ts";
import { addressWidthViolation } from "../instructions.ts";
import { isPowerOfTwo, signedOf, unsignedOf } from "../queries/constants.ts";
import { metadataIn } from "../queries/metadata.ts";
import { plural, type Violation } from "../violation.ts";
import { between } from "./numeric.ts";
import type { CallRule, IntrinsicCall, RuleTable } from "./rules.ts";

const isAlloca = (pointer: Value): boolean => isInstruction(stripPointerCasts(pointer), "alloca");
const isInEntry = (instruction: Instruction): boolean => instruction.block?.previous === undefined;

export function needsElementType(index: number): CallRule {
  return ({ call }) => !call.attributes.param(index).has("elementtype") && `argument ${index + 1} needs elementtype`;
}

function assumptionViolation({ tag, operands }: OperandBundle): Violation {
  const kinds = operands.map(({ type }) => type.kind).join(" ");
  const needs = (what: string): string => `the "${tag}" bundle takes ${what}`;
  if (tag === "ignore") return undefined;
  if (tag === "separate_storage") return kinds !== "pointer pointer" && needs("two pointers");
  if (tag === "dereferenceable") return kinds !== "pointer integer" && needs("a pointer and a size");
  if (tag === "align")
    return !/^pointer( integer){1,2}$/.test(kinds) && needs("a pointer, an alignment and an optional offset");
  const info = findAttribute(tag);
  if (info === undefined) return `the tag "${tag}" is not the name of an attribute`;
  if (info.form === "integer" || info.form === "packed") {
    return !(operands.length === 2 && operands[1].kind === "int") && needs("a value and a constant integer");
  }
  if (info.on.parameter) return operands.length !== 1 && needs("one value");
  return operands.length > (info.on.function ? 0 : 2) && needs("no operands");
}

function assume({ call, args }: IntrinsicCall): Violation {
  const { bundles } = call;
  if (bundles.length > 0 && unsignedOf(args[0]) !== 1) return "with operand bundles, the condition must be true";
  return bundles.map(assumptionViolation).find(Boolean);
}

function atomicBlock({ call, args }: IntrinsicCall): Violation {
  const size = unsignedOf(args[3]);
  if (!isPowerOfTwo(size)) return "the element size must be a power of two";
  const weak = args.findIndex(
    ({ type }, index) => type.kind === "pointer" && Number(call.attributes.param(index).get("align") ?? 0) < size,
  );
  return weak >= 0 && `argument ${weak + 1} needs an align attribute of at least ${size}`;
}

function pointerMask({ checker, args: [{ type }, mask] }: IntrinsicCall): Violation {
  if (scalarOf(type).kind !== "pointer") return "it masks a pointer or a vector of them";
  if (shapedLike(type, i1) !== shapedLike(mask.type, i1))
    return "the mask must have the same number of lanes as the pointer";
  return addressWidthViolation(checker, type, mask.type);
}

function gcRoot({ args }: IntrinsicCall): Violation {
  const root = stripPointerCasts(args[0]);
  if (!isInstruction(root, "alloca") || !(args[1] instanceof Constant)) return "it takes an alloca and a constant";
  return (
    root.elementType.kind !== "pointer" && isZero(args[1]) && "a root that is not a pointer needs non-null metadata"
  );
}

function localEscape({ call, args }: IntrinsicCall): Violation {
  if (!isInEntry(call)) return "it must be in the entry block";
  const isStatic = (pointer: Value): boolean => {
    const alloca = stripPointerCasts(pointer);
    return isInstruction(alloca, "alloca") && isInEntry(alloca) && alloca.first?.kind === "int";
  };
  return (
    !args.every((argument) => isZero(argument) || isStatic(argument)) && "it takes fixed allocas of the entry block"
  );
}

function localRecover({ checker, args }: IntrinsicCall): Violation {
  const owner = stripPointerCasts(args[0]);
  if (!(owner instanceof IRFunction) || owner.isDeclaration) return "it needs a function that is defined here";
  if (owner.released) return undefined;
  const count = checker.escapeCounts.get(owner) ?? escapeCount(owner.entry as Block);
  checker.escapeCounts.set(owner, count);
  return (
    signedOf(args[2]) >= count && `${checker.name(owner)} escapes ${plural(count, "local")}, so the index is too large`
  );
}

function escapeCount(entry: Block): number {
  return entry.instructions.find((at) => callsIntrinsic(at, "localescape"))?.site.argumentCount ?? 0;
}

function deoptimize({ call, caller }: IntrinsicCall): Violation {
  if (call.type !== caller.functionType.returns) return "its result must have the type of its caller's";
  const returnsIt = isInstruction(call.next, "ret") && (call.next.first ?? call) === call;
  return !returnsIt && "it must be followed by a ret of its result";
}

function coroutineId({ args }: IntrinsicCall): Violation {
  const info = stripPointerCasts(args[3]);
  if (isZero(info)) return undefined;
  const isTable = info instanceof GlobalVariable && info.constant && info.initializer?.kind === "aggregate";
  return !isTable && "argument 4 must be null, or a constant global that is a struct or an array";
}

function preallocatedSetup({ call, args }: IntrinsicCall): Violation {
  const count = unsignedOf(args[0]);
  let calls = 0;
  for (const { user } of usesOf(call)) {
    if (!(user instanceof Instruction && user.isCall)) return "its token can only be passed to calls";
    if (callsIntrinsic(user, "call.preallocated.arg")) {
      if (unsignedOf(user.operand(2)) >= count)
        return `a call.preallocated.arg asks for more than its ${plural(count, "argument")}`;
    } else if (!isIntrinsic(user.first)) {
      if (++calls > 1 || bundleOf(user, "preallocated")?.[0] !== call)
        return 'its token is for the "preallocated" bundle of one call';
      const marked = user.attributes.params.filter((set) => set.has("preallocated")).length;
      const declared = user.first instanceof IRFunction ? user.first.attributes.params : [];
      const found = Math.max(marked, declared.filter((set) => set.has("preallocated")).length);
      if (found !== count || found === 0) return `its call has ${plural(found, "preallocated argument")}, not ${count}`;
    }
  }
  return undefined;
}

function callBrLandingPad({ call, args: [branch] }: IntrinsicCall): Violation {
  if (!isInstruction(branch, "callbr") || call.previous !== undefined)
    return "it takes a callbr, and must start its block";
  const block = call.block as Block;
  const isTarget = branch.successors.indexOf(block, 1) > 0 && block.predecessors.every((from) => from === branch.block);
  return !isTarget && "its block must be an indirect target of that callbr, and of nothing else";
}

function scopeDeclaration({ args }: IntrinsicCall): Violation {
  const list = metadataIn(args[0]);
  if (!isNode(list) || list.fields.length !== 1) return "it takes a list of one scope";
  const violation = scopeListViolation(list);
  return violation && `its argument ${violation}`;
}

function convergenceEntry({ call, caller }: IntrinsicCall): Violation {
  const isValid = isInEntry(call) && caller.attributes.function.has("convergent");
  return !isValid && "it must be in the entry block of a convergent function";
}

export const runtimeRules = (): RuleTable => [
  [/^assume$/, assume],
  [/^prefetch$/, (it) => between(1, 0, 1)(it) || between(2, 0, 3)(it) || between(3, 0, 1)(it)],
  [/^mem\w+\.element\.unordered\.atomic$/, atomicBlock],
  [/^experimental\.memset\.pattern$/, ({ args }) => !isSized(args[1].type) && "the pattern needs a size"],
  [/^invariant\.start$/, ({ args }) => signedOf(args[0]) < -1 && "the size must be -1 or more"],
  [
    /^lifetime\.(start|end)$/,
    ({ args: [object] }) =>
      !isInstruction(object, "alloca") && object.kind !== "poison" && "it takes an alloca, or poison",
  ],
  [/^ptrmask$/, pointerMask],
  [
    /^threadlocal\.address$/,
    ({ args: [global] }) => !(global instanceof GlobalValue && global.threadLocal) && "it takes a thread-local global",
  ],
  [
    /^thread\.pointer$/,
    ({ checker, call }) =>
      call.type.addressSpace !== checker.module.workingLayout.globalsAddressSpace &&
      "it must return a pointer in the address space of globals",
  ],
  [
    /^get\.dynamic\.area\.offset$/,
    ({ checker: { module }, call: { type } }) =>
      type.bits !== module.workingLayout.pointerBits(module.workingLayout.allocaAddressSpace) &&
      "the result must be as wide as a pointer",
  ],
  [/^va_start$/, ({ caller }) => !caller.functionType.variadic && "it can be called only in a variadic function"],
  [/^stackprotector$/, ({ args }) => !isAlloca(args[1]) && "argument 2 must be an alloca"],
  [
    /^init\.trampoline$/,
    ({ args }) => stripPointerCasts(args[1]).kind !== "function" && "argument 2 must be a function",
  ],
  [/^reloc\.none$/, ({ args }) => typeof metadataIn(args[0]) !== "string" && "it takes a metadata string"],
  [
    /^(gcroot|gcread|gcwrite|experimental\.gc\.(statepoint|result))$/,
    ({ caller }) => !caller.gc && "its function needs a gc",
  ],
  [/^gcroot$/, gcRoot],
  [/^localescape$/, localEscape],
  [/^localrecover$/, localRecover],
  [/^eh\.exception(code|pointer)$/, ({ args }) => !isInstruction(args[0], "catchpad") && "it takes a catchpad"],
  [/^experimental\.(guard|deoptimize)$/, ({ call }) => !bundleOf(call, "deopt") && 'it needs a "deopt" bundle'],
  [/^experimental\.deoptimize$/, deoptimize],
  [/^coro\.id$/, coroutineId],
  [/^call\.preallocated\.setup$/, preallocatedSetup],
  [
    /^call\.preallocated\.(arg|teardown)$/,
    ({ args }) =>
      !callsIntrinsic(args[0], "call.preallocated.setup") && "it takes the token of call.preallocated.setup",
  ],
  [
    /^call\.preallocated\.arg$/,
    ({ call }) => !callHas(call, "preallocated") && "the call needs a preallocated attribute",
  ],
  [/^callbr\.landingpad$/, callBrLandingPad],
  [/^experimental\.noalias\.scope\.decl$/, scopeDeclaration],
  [/^experimental\.convergence\.entry$/, convergenceEntry],
  [
    /^experimental\.convergence\.(entry|anchor)$/,
    ({ call }) => bundleOf(call, "convergencectrl") && 'it takes no "convergencectrl" bundle',
  ],
  [
    /^experimental\.convergence\.loop$/,
    ({ call }) => !bundleOf(call, "convergencectrl") && 'it needs a "convergencectrl" bundle',
  ],
  [/^preserve\.(array|struct)\.access\.index$/, needsElementType(0)],
];
