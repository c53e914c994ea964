// What the passes that redirect calls have in common.
import { Module } from "../build/module.ts";
import { describeArgument } from "../ir/arguments.ts";
import type { AttributeList } from "../ir/attributes.ts";
import type { OperandBundle } from "../ir/call-site.ts";
import { ConstantExpression } from "../ir/constant-expression.ts";
import type { IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import type { FunctionType } from "../ir/types.ts";
import type { Use } from "../ir/uses.ts";
import type { Value } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";

export function checkModule(operation: string, module: Module): Module {
  if (module instanceof Module) return module;
  throw new UsageError(`${operation} takes a Module, not ${describeArgument(module)}.`);
}

/** Whether a use of a function is a call of it, with its own signature. */
export function isDirectCall({ user, index }: Use, fn: IRFunction): boolean {
  return user instanceof Instruction && user.isCall && index === 0 && user.functionType === fn.functionType;
}

/** A `blockaddress` names a function without handing out its address. */
export function isBlockAddress(user: Value): boolean {
  return user instanceof ConstantExpression && user.opcode === "blockaddress";
}

export interface CallChange {
  readonly callee: Value;
  readonly args?: readonly Value[];
  readonly functionType?: FunctionType;
  readonly attributes?: AttributeList;
  readonly bundles?: readonly OperandBundle[];
}

/** Changes a call or invoke in place, so that all else about it is kept. */
export function rewriteCall(call: Instruction, change: CallChange): void {
  const { callee, args = call.args, bundles = call.bundles } = change;
  const { functionType = call.functionType, attributes = call.attributes } = change;
  call.resetOperands([callee, ...args, ...bundles.flatMap(({ operands }) => operands), ...call.successors]);
  const counts = bundles.map(({ tag, operands }) => ({ tag, count: operands.length }));
  call.detail = { ...call.site, functionType, attributes, argumentCount: args.length, bundles: counts };
}
