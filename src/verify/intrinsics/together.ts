import { bundleOf, callHas, callsIntrinsic } from "../../analysis/calls.ts";
import { isZero } from "../../ir/equality.ts";
import { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import type { Value } from "../../ir/value.ts";
import type { Checker } from "../checker.ts";

const HAS_SHARED_RULES = /^llvm\.(localescape|coro\.|experimental\.convergence)/;

/** Whether any rule here is about calls of this value. */
export function hasRulesTogether(callee: Value | null): boolean {
  return callee instanceof IRFunction && HAS_SHARED_RULES.test(callee.name);
}

/** The rules that span all of a function's calls of the intrinsics that pass {@link hasRulesTogether}. */
export function checkIntrinsicsTogether(checker: Checker, owner: IRFunction, calls: readonly Instruction[]): void {
  const callsOf = (name: string): Instruction[] => calls.filter((call) => callsIntrinsic(call, name));
  for (const call of callsOf("localescape").slice(1))
    checker.error(call, "a function can call llvm.localescape only once");
  checkCoroutine(checker, owner, calls);

  const tokens = new Set(callsOf("experimental.convergence"));
  if (tokens.size === 0) return;
  for (const at of owner.instructions) {
    if (!at.isCall || tokens.has(at) || !callHas(at, "convergent") || bundleOf(at, "convergencectrl")) continue;
    checker.error(at, 'in a function with convergence tokens, each convergent call needs a "convergencectrl" bundle');
  }
}

/** LLVM splits only the functions that are marked, and its back ends crash on the intrinsics of any other coroutine. */
function checkCoroutine(checker: Checker, owner: IRFunction, calls: readonly Instruction[]): void {
  if (owner.attributes.function.has("presplitcoroutine")) return;
  // The last argument is null until the coroutine has been split.
  const id = calls.find(
    (call) => (call.callee as IRFunction).name === "llvm.coro.id" && call.args.slice(3).every(isZero),
  );
  if (id === undefined || !calls.some((call) => callsIntrinsic(call, "coro.begin"))) return;
  checker.cannotCompile(id, "a coroutine needs the function attribute presplitcoroutine, or LLVM crashes on it");
}
