// What a call must be like for LLVM to guarantee that it reuses its caller's frame (LangRef, "'call' Instruction").

import { isIntrinsic } from "../analysis/calls.ts";
import { isInstruction } from "../analysis/operands.ts";
import type { AttributeSet } from "../ir/attributes.ts";
import type { IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";
import type { Violation } from "./violation.ts";

/** The attributes that decide where an argument goes. */
const PLACING = "sret byval inalloca inreg alignstack swiftself swiftasync swifterror preallocated byref".split(" ");
const NOT_WITH_TAILCC = ["inalloca", "inreg", "swifterror", "preallocated", "byref"];

function differingAttribute(a: AttributeSet, b: AttributeSet): string | undefined {
  const isInMemory = a.has("byval") || a.has("byref");
  return (isInMemory ? [...PLACING, "align"] : PLACING).find((name) => a.get(name) !== b.get(name));
}

function returnViolation(call: Instruction): Violation {
  const result = isInstruction(call.next, "bitcast") && call.next.first === call ? call.next : call;
  const ret = result.next;
  if (!isInstruction(ret, "ret")) return "a musttail call must be followed by ret";
  const returned = ret.first;
  const isRight = returned === null || returned === result || returned.kind === "undef" || returned.kind === "poison";
  return !isRight && "the ret after a musttail call must return the call's result";
}

function signatureViolation(call: Instruction, caller: IRFunction): Violation {
  const [ours, theirs] = [caller.functionType, call.functionType];
  const convention = call.callingConvention;
  const mismatch = (what: string, callers: unknown, calls: unknown): string =>
    `a musttail call must match its caller in ${what}: the caller has ${callers}, and the call ${calls}`;
  if (ours.variadic !== theirs.variadic) return mismatch("being variadic", ours, theirs);
  if (ours.returns !== theirs.returns) return mismatch("its result", ours.returns, theirs.returns);
  if (caller.callingConvention !== convention) {
    return mismatch("its calling convention", caller.callingConvention, convention);
  }
  if (convention === "tailcc" || convention === "swifttailcc") {
    const sets = [...caller.attributes.params, ...call.attributes.params];
    const refused = NOT_WITH_TAILCC.find((name) => sets.some((set) => set.has(name)));
    if (refused !== undefined) return `a musttail call in ${convention} allows no ${refused} on either side`;
    return ours.variadic && `a musttail call in ${convention} cannot be variadic`;
  }
  if (ours !== theirs && !isIntrinsic(call.callee)) return mismatch("its parameters", ours, theirs);
  for (const index of ours.params.keys()) {
    const name = differingAttribute(caller.attributes.param(index), call.attributes.param(index));
    if (name !== undefined) return `a musttail call must match its caller in ${name} on parameter ${index + 1}`;
  }
  return undefined;
}

export function mustTailViolation(call: Instruction, caller: IRFunction): Violation {
  if (call.callee.kind === "asm") return "a call of inline assembly cannot be musttail";
  return signatureViolation(call, caller) || returnViolation(call);
}
