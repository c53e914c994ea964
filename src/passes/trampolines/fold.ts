// The fold-trampolines pass.

import { stripPointerCasts } from "../../analysis/operands.ts";
import { locationNode } from "../../build/debug/nodes.ts";
import type { Module } from "../../build/module.ts";
import { NO_ALLOCSIZE_COUNT, unpackPair } from "../../ir/attribute-codecs.ts";
import { AttributeList, type AttributeSet } from "../../ir/attributes.ts";
import { functionType } from "../../ir/compound-types.ts";
import { IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import { hasUses, usesOf } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { checkModule, isBlockAddress, isDirectCall, rewriteCall } from "../calls.ts";
import { ADJUST, INIT } from "./memory.ts";
import { removeUnused } from "./remove.ts";
import { resolveCalls } from "./resolve.ts";

/** What `foldTrampolines` did. */
export interface TrampolineReport {
  /** How many calls and invokes became direct. */
  readonly folded: number;
  /** The calls of `llvm.init.trampoline` that are left. With none, the module needs no executable stack. */
  readonly remaining: readonly Instruction[];
}

const nestIndex = (attributes: AttributeList): number => attributes.params.findIndex((set) => set.has("nest"));

function callsOf(module: Module, name: string): Instruction[] {
  const intrinsic = module.getFunction(name);
  const uses = intrinsic === undefined ? [] : usesOf(intrinsic);
  return uses.flatMap(({ user, index }) => (user instanceof Instruction && index === 0 ? [user] : []));
}

/** `allocsize` names arguments by number, so it must follow those that move up. */
function shiftAllocSize(attributes: AttributeSet, inserted: number): AttributeSet {
  const packed = attributes.get("allocsize") as number | bigint | undefined;
  if (packed === undefined) return attributes;
  const indices = unpackPair(packed).filter((index) => index !== NO_ALLOCSIZE_COUNT);
  return attributes.with({ allocsize: indices.map((index) => (index < inserted ? index : index + 1)).join(",") });
}

/** Makes a call direct, unless it cannot take the frame as one more argument. */
function foldCall(call: Instruction, init: Instruction): boolean {
  const callee = stripPointerCasts(init.operand(2));
  if (!(callee instanceof IRFunction) || callee.type !== call.callee.type) return false;
  if (nestIndex(call.attributes) >= 0 || call.bundles.some(({ tag }) => tag === "ptrauth")) return false;

  const at = nestIndex(callee.attributes);
  const frame = init.operand(3);
  const { returns, params, variadic } = call.functionType;
  if (at < 0) rewriteCall(call, { callee });
  else if (at > params.length || callee.params[at].type !== frame.type || call.tail === "musttail") return false;
  else {
    const old = call.attributes;
    const sets = call.args.map((_, index) => old.param(index)).toSpliced(at, 0, callee.attributes.param(at));
    rewriteCall(call, {
      callee,
      args: call.args.toSpliced(at, 0, frame),
      functionType: functionType(returns, params.toSpliced(at, 0, frame.type), { variadic }),
      attributes: new AttributeList(shiftAllocSize(old.function, at), old.result, sets),
    });
  }

  // A call that could be inlined must have a location if both functions have debug info.
  const scope = call.block?.function.getMetadata("dbg");
  if (scope !== undefined && callee.getMetadata("dbg") !== undefined) call.location ??= locationNode(0, 0, scope, null);
  return true;
}

/** Makes the frame an ordinary argument where all callers can be told so. WebAssembly's back end refuses `nest`. */
function dropNest(fn: IRFunction): void {
  if (!fn.isLocal || nestIndex(fn.attributes) < 0 || fn.attributes.function.has("naked")) return;
  const uses = usesOf(fn).filter(({ user }) => !isBlockAddress(user));
  if (!uses.every((use) => isDirectCall(use, fn))) return;
  const calls = uses.map(({ user }) => user as Instruction);
  // The two sides of a `musttail` call have to go on passing their arguments alike.
  if ([...calls, ...fn.instructions].some((call) => call.isCall && call.tail === "musttail")) return;
  for (const site of [fn, ...calls]) site.attributes = site.attributes.without("nest");
}

/**
 * Turns calls through trampolines into direct calls with the frame in the `nest` position, removes the trampolines
 * that are then unused, and drops `nest` from local functions that are only called directly.
 * @example if (foldTrampolines(module).remaining.length > 0) console.warn("This needs an executable stack.");
 */
export function foldTrampolines(module: Module): TrampolineReport {
  const owners = new Set(callsOf(checkModule("foldTrampolines", module), INIT).map((init) => init.block?.function));
  const oldCallees: Value[] = [];
  for (const fn of owners) {
    for (const [call, init] of fn === undefined ? [] : resolveCalls(fn)) {
      const { callee } = call;
      if (foldCall(call, init)) oldCallees.push(callee);
    }
  }
  removeUnused(callsOf(module, INIT), callsOf(module, ADJUST), oldCallees);
  for (const intrinsic of [module.getFunction(INIT), module.getFunction(ADJUST)]) {
    if (intrinsic !== undefined && !hasUses(intrinsic)) intrinsic.erase();
  }
  for (const fn of module.functions) dropNest(fn);
  return { folded: oldCallees.length, remaining: callsOf(module, INIT) };
}
