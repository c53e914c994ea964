// The intrinsics whose calls become other code, and not only a call with other arguments.

import { ConstantInt } from "../../ir/constants.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { type FunctionType, i1, i32, ptr, type Type, tokenType, voidType } from "../../ir/types.ts";
import { hasUses } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { lazy } from "../../support/lazy.ts";
import type { Inserter } from "../inserter.ts";

/** What a replacement builds with. It adds code before the old call. */
export interface Site {
  readonly inserter: Inserter;
  /** Calls an intrinsic in its present form. */
  call(name: string, returns: Type, args: readonly Value[]): Instruction;
}

export interface Replacement {
  readonly name: RegExp;
  readonly isOld: (type: FunctionType) => boolean;
  /** Whether a call can be replaced. One that cannot is left to the verifier. */
  readonly suits?: (call: Instruction) => boolean;
  /** Gives the value that stands for the call's result, if there is one. */
  readonly replace: (site: Site, call: Instruction) => Value | undefined;
}

const COROUTINE_END: Replacement = {
  name: /^llvm\.coro\.end(\.async)?$/,
  isOld: ({ returns, params: [handle, unwind, token], variadic }) =>
    returns === i1 && handle === ptr && unwind === i1 && (token === undefined || (token === tokenType && !variadic)),
  replace(site, call) {
    const { name } = call.callee as IRFunction;
    const lacksToken = !call.functionType.variadic && call.args.length === 2;
    site.call(name, voidType, lacksToken ? [...call.args, tokenType.zero()] : call.args);
    if (!hasUses(call)) return undefined;
    // The result said whether the code runs after the coroutine was resumed.
    return site.inserter.add("xor", i1, [site.call("llvm.coro.is_in_ramp", i1, []), i1.const(true)]);
  },
};

const SPLICE: Replacement = {
  name: /^llvm\.(experimental\.)?vector\.splice(?!\.left|\.right)/,
  isOld: ({ returns, params }) =>
    returns.kind === "vector" && params.length === 3 && params[0] === returns && params[1] === returns,
  suits: ({ args }) => args[2] instanceof ConstantInt && args[2].type === i32,
  replace(site, { type, args: [left, right, index] }) {
    const offset = Number((index as ConstantInt).signed);
    const name = offset < 0 ? "llvm.vector.splice.right" : "llvm.vector.splice.left";
    return site.call(name, type, [left, right, i32.const(Math.abs(offset))]);
  },
};

const replacements = lazy((): readonly Replacement[] => [
  COROUTINE_END,
  SPLICE,
  { name: /^llvm\.stackprotectorcheck$/, isOld: ({ returns }) => returns === voidType, replace: () => undefined },
]);

export function findReplacement(name: string, type: FunctionType): Replacement | undefined {
  return replacements().find((each) => each.name.test(name) && each.isOld(type));
}
