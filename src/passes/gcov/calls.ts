// Which calls may not come back exactly once: by exit, longjmp, a throw or fork.

import { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import type { IRModule } from "../../ir/module.ts";

const LEAVING_INTRINSICS =
  /^llvm\.(trap|debugtrap|ubsantrap|eh\.sjlj\.|coro\.(suspend|resume|destroy|await)|wasm\.(re)?throw|experimental\.(gc\.statepoint|patchpoint|guard))/;
/** The linker may put another body in the place of such a function's. */
const REPLACEABLE_LINKAGES = ["weak", "linkonce", "available_externally"];

function hasAttribute(call: Instruction, name: string): boolean {
  const { callee } = call;
  return call.attributes.function.has(name) || (callee instanceof IRFunction && callee.attributes.function.has(name));
}

/** Whether a call may leave; or the function of this module whose body decides that. */
function mayLeave(call: Instruction): boolean | IRFunction {
  const { callee } = call;
  if (call.opcode === "invoke" || hasAttribute(call, "returns_twice")) return true;
  if (callee.kind === "asm") return false;
  if (callee instanceof IRFunction && callee.name.startsWith("llvm.")) return LEAVING_INTRINSICS.test(callee.name);
  if (hasAttribute(call, "willreturn") && hasAttribute(call, "nounwind")) return false;
  if (!(callee instanceof IRFunction) || callee.isDeclaration) return true;
  return REPLACEABLE_LINKAGES.includes(callee.linkage) || callee;
}

/** Gives a test for calls that may leave their block midway. A call that always returns needs no counter after it. */
export function findLeavingCalls(module: IRModule): (call: Instruction) => boolean {
  const leaving = new Set<IRFunction>();
  const callers = new Map<IRFunction, IRFunction[]>();
  for (const fn of module.functions) {
    for (const instruction of fn.instructions) {
      // Reaching `unreachable` means that something, such as inline assembly, has left by other means.
      const verdict = instruction.isCall
        ? mayLeave(instruction)
        : ["resume", "unreachable"].includes(instruction.opcode);
      if (verdict === true) leaving.add(fn);
      else if (verdict !== false) callers.get(verdict)?.push(fn) ?? callers.set(verdict, [fn]);
    }
  }
  for (const fn of leaving) for (const caller of callers.get(fn) ?? []) leaving.add(caller);
  return (call) => {
    const verdict = mayLeave(call);
    return typeof verdict === "boolean" ? verdict : leaving.has(verdict);
  };
}

/** Whether a call is one that must stay just before its `ret`, or the program may run out of stack. */
export function isTailCall(call: Instruction | undefined): call is Instruction {
  if (call?.opcode !== "call" || call.next?.opcode !== "ret") return false;
  if (call.tail === "musttail" || (call.callee as IRFunction).name?.startsWith("llvm.experimental.deoptimize"))
    return true;
  const isOnOneLine = call.next.location === undefined || call.next.location.get("line") === call.location?.get("line");
  return call.tail === "tail" && (call.callingConvention !== "ccc" || isOnOneLine);
}
