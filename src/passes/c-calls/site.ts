// A function or a call as it is written in IR, before anything is known of its C types.
import type { AttributeList, AttributeSet } from "../../ir/attributes.ts";
import type { CallingConvention } from "../../ir/calling-conventions.ts";
import { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import type { FunctionType, Type } from "../../ir/types.ts";

/** The string attribute on each function and call that the pass has changed. */
export const LOWERED = "irsmith-c-abi";

/** One argument or the result. */
export interface WrittenValue {
  /** For a `byval` or `sret` pointer, the type that it points to. */
  readonly type: Type;
  readonly inMemory: boolean;
  readonly attributes: AttributeSet;
}

export interface Site {
  readonly functionType: FunctionType;
  readonly convention: CallingConvention;
  readonly attributes: AttributeList;
  readonly result: WrittenValue;
  /** Without an `sret` parameter, and with a call's variadic arguments. */
  readonly args: readonly WrittenValue[];
  /** How many of `args` come before the `...`. */
  readonly fixedCount: number;
}

function siteOf(
  functionType: FunctionType,
  convention: CallingConvention,
  attributes: AttributeList,
  types: readonly Type[],
): Site {
  const values = types.map((type, index): WrittenValue => {
    const set = attributes.param(index);
    const pointee = (set.get("byval") ?? set.get("sret")) as Type | undefined;
    return { type: pointee ?? type, inMemory: pointee !== undefined, attributes: set };
  });
  const hidden = values[0]?.attributes.has("sret") ? values.shift() : undefined;
  const result = hidden ?? { type: functionType.returns, inMemory: false, attributes: attributes.result };
  const fixedCount = functionType.params.length - (hidden ? 1 : 0);
  return { functionType, convention, attributes, result, args: values, fixedCount };
}

export function siteOfFunction(fn: IRFunction): Site {
  return siteOf(fn.functionType, fn.callingConvention, fn.attributes, fn.functionType.params);
}

/** As in LLVM, a call has the attributes of its callee's parameters too. */
export function siteOfCall(call: Instruction): Site {
  const { callee, functionType } = call;
  const declared = callee instanceof IRFunction && callee.functionType === functionType ? callee.attributes : undefined;
  const attributes = call.attributes.with({ result: declared?.result, params: declared?.params });
  const types = call.args.map((argument) => argument.type);
  return siteOf(functionType, call.callingConvention, attributes, types);
}
