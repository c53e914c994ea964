// Gives intrinsics their older names and signatures. intrinsics/tables/history.ts has the versions.

import { AttributeList, AttributeSet } from "../../ir/attributes.ts";
import { functionType } from "../../ir/compound-types.ts";
import { ConstantInt } from "../../ir/constants.ts";
import { isScalable, isSized } from "../../ir/data-layout.ts";
import type { IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import { findIntrinsic } from "../../ir/intrinsics/index.ts";
import { addedIn, CHANGED, OVERLOADED_SINCE, STABLE_SINCE } from "../../ir/intrinsics/tables/history.ts";
import { i1, i32, i64, ptr, scalarOf, type Type } from "../../ir/types.ts";
import { hasUses, replaceAllUses } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { SINCE } from "../../ir/versions.ts";
import { lazy } from "../../support/lazy.ts";
import type { Downgrade } from "./context.ts";
import { findExpansion } from "./expansions.ts";

/** A call as an older LLVM has it. */
interface OlderCall {
  readonly args: readonly Value[];
  readonly params: readonly AttributeSet[];
  /** The callee's full name and its result, where they differ. */
  readonly name?: string;
  readonly returns?: Type;
}

type Rewrite = (context: Downgrade, call: Instruction) => OlderCall;

function withArgument(call: Instruction, index: number, value: Value): OlderCall {
  const { args, attributes } = call;
  const params = args.map((_, at) => attributes.param(at).without("align"));
  return { args: args.toSpliced(index, 0, value), params: params.toSpliced(index, 0, AttributeSet.empty) };
}

const sizedLifetime: Rewrite = ({ layout }, call) => {
  const [slot] = call.args;
  const isAlloca = slot instanceof Instruction && slot.opcode === "alloca";
  const count = isAlloca ? slot.operand(0) : undefined;
  const isFixed =
    isAlloca && count instanceof ConstantInt && isSized(slot.elementType) && !isScalable(slot.elementType);
  const size = isFixed ? BigInt(layout.sizeOf(slot.elementType)) * count.unsigned : -1n;
  return withArgument(call, 0, i64.const(BigInt.asIntN(64, size)));
};

function alignedAfter(pointer: number): Rewrite {
  return (_context, call) => {
    const align = Number(call.attributes.param(pointer).get("align") ?? 1);
    return withArgument(call, pointer + 1, i32.const(Math.min(align, 2 ** 31)));
  };
}

function splice(sign: bigint): Rewrite {
  return (context, call) => {
    const [left, right, offset] = call.args;
    const distance = offset instanceof ConstantInt ? offset.unsigned : 0n;
    const name = (call.callee as IRFunction).name.replace(/\.(left|right)/, "");
    const isWhole = sign > 0n && distance === BigInt(call.type.length);
    // No index names the second vector as a whole.
    if (isWhole && call.type.scalable) context.require(CHANGED.spliceDirection, "a splice by a whole scalable vector");
    const isSecond = isWhole || (sign < 0n && distance === 0n);
    const args = isSecond ? [right, right, i32.const(0)] : [left, right, i32.const(sign * distance)];
    return { name: olderName(context, "vector.splice", name), args, params: [] };
  };
}

const coroEnd: Rewrite = (context, call) => {
  const lacksToken = context.lacks(CHANGED.coroEndToken);
  if (lacksToken && call.args[2].kind !== "zero") context.require(CHANGED.coroEndToken, "llvm.coro.end with results");
  return { returns: i1, args: lacksToken ? call.args.slice(0, 2) : call.args, params: [] };
};

const flagLast: Rewrite = (_context, { args: [vector, flag, mask, length] }) => ({
  args: [vector, mask, length, flag],
  params: [],
});

const rewrites = lazy(
  (): Readonly<Record<string, readonly [since: number, Rewrite]>> => ({
    "lifetime.start": [CHANGED.lifetimeSize, sizedLifetime],
    "lifetime.end": [CHANGED.lifetimeSize, sizedLifetime],
    "masked.load": [CHANGED.maskedAlignment, alignedAfter(0)],
    "masked.gather": [CHANGED.maskedAlignment, alignedAfter(0)],
    "masked.store": [CHANGED.maskedAlignment, alignedAfter(1)],
    "masked.scatter": [CHANGED.maskedAlignment, alignedAfter(1)],
    "vector.splice.left": [CHANGED.spliceDirection, splice(1n)],
    "vector.splice.right": [CHANGED.spliceDirection, splice(-1n)],
    "coro.end": [CHANGED.coroEndResult, coroEnd],
    "coro.end.async": [CHANGED.coroEndResult, (_context, { args }) => ({ returns: i1, args, params: [] })],
    "vp.abs": [CHANGED.predicatedFlag, flagLast],
    "vp.ctlz": [CHANGED.predicatedFlag, flagLast],
    "vp.cttz": [CHANGED.predicatedFlag, flagLast],
  }),
);

function olderName(context: Downgrade, name: string, fullName: string): string {
  if (context.lacks(STABLE_SINCE[name])) return fullName.replace("llvm.", "llvm.experimental.");
  return context.lacks(OVERLOADED_SINCE[name]) ? `llvm.${name}` : fullName;
}

/** What becomes of one declaration. */
interface Plan {
  readonly name: string;
  readonly since: number | undefined;
  readonly rewrite: Rewrite | undefined;
}

export function downgradeIntrinsics(context: Downgrade): void {
  const { module } = context;
  const plans = new Map<Value, Plan>();
  for (const fn of module.functions) {
    const name = findIntrinsic(fn.name)?.name;
    if (name === undefined) continue;
    const since = addedIn(name, fn.functionType.returns);
    const [changed, rewrite] = rewrites()[name] ?? [];
    const plan = {
      name,
      since: context.lacks(since) ? since : undefined,
      rewrite: context.lacks(changed) ? rewrite : undefined,
    };
    plans.set(fn, plan);
    context.place = fn;
    // This frees its name for the declaration with the older signature.
    if (plan.since !== undefined || plan.rewrite !== undefined) module.disown(fn);
    else rename(context, fn, name);
  }
  if (plans.size === 0) return;
  for (const fn of module.functions) {
    for (const instruction of fn.instructions) {
      const plan = instruction.isCall ? plans.get(instruction.callee) : undefined;
      context.place = instruction;
      if (plan !== undefined) downgradeCall(context, instruction, plan);
    }
  }
}

function rename(context: Downgrade, fn: IRFunction, name: string): void {
  const older = olderName(context, name, fn.name);
  if (older === fn.name) return;
  const hasOtherSpace = fn.functionType.parts.some((type) => type.kind === "pointer" && type !== ptr);
  if (hasOtherSpace && hasUses(fn)) context.require(OVERLOADED_SINCE[name], fn.name);
  if (hasOtherSpace) context.module.disown(fn);
  else fn.name = older;
}

function downgradeCall(context: Downgrade, call: Instruction, { name, since, rewrite }: Plan): void {
  const callee = call.callee as IRFunction;
  if (since !== undefined) {
    const expand = call.opcode === "call" ? findExpansion(name, scalarOf(call.args[0]?.type ?? i1)) : undefined;
    if (expand === undefined) context.refuse(`${callee.name} needs LLVM ${since} or later`);
    const result = expand(context, call);
    if (result !== undefined) replaceAllUses(call, result);
    call.detach();
  } else if (rewrite !== undefined) {
    if (call.args.length < (findIntrinsic(callee.name)?.params.length ?? 0))
      context.refuse(`a call of ${callee.name} lacks arguments`);
    redirect(context, call, rewrite(context, call));
  } else if (name === "assume" && context.lacks(SINCE.assumeBundles)) {
    if (call.site.bundles.some(({ tag }) => tag !== "align" && tag !== "nonnull")) call.detach();
  } else if (/^mem(cpy|set)\.inline$/.test(name) && call.args[2]?.kind !== "int") {
    context.require(CHANGED.inlineLength, `llvm.${name} with a length that is not constant`);
  }
}

function redirect(context: Downgrade, call: Instruction, older: OlderCall): void {
  const { site } = call;
  const { args, name = (call.callee as IRFunction).name, returns = call.type } = older;
  const { variadic } = site.functionType;
  const params = variadic ? site.functionType.params : args.map(({ type }) => type);
  const type = functionType(returns, params, { variadic });
  const attributes = new AttributeList(site.attributes.function, site.attributes.result, older.params);
  const others = call.operands.slice(1 + site.argumentCount);
  call.retype(returns);
  call.detail = { ...site, functionType: type, argumentCount: args.length, attributes };
  call.resetOperands([context.declare(name, type), ...args, ...others]);
}
