import type { SignatureAttributes } from "../ir/attributes.ts";
import type { CallingConvention } from "../ir/calling-conventions.ts";
import { functionType } from "../ir/compound-types.ts";
import type { Instruction } from "../ir/instruction.ts";
import { type Type, voidType } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import type { Builder } from "./builder.ts";

export const NOUNWIND: SignatureAttributes = { function: { nounwind: true } };
export const NORETURN: SignatureAttributes = { function: { noreturn: true } };

interface RuntimeFunction {
  returns?: Type;
  attributes: SignatureAttributes;
  callingConvention?: CallingConvention;
}

/**
 * Calls a function of the C or C++ runtime. The attributes go on the call, and the declaration gets none, so that it
 * makes no difference whether the user declares the function too.
 */
export function callRuntime(b: Builder, name: string, args: readonly Value[], callee: RuntimeFunction): Instruction {
  const { returns = voidType, attributes, callingConvention } = callee;
  const type = functionType(
    returns,
    args.map((argument) => argument.type),
  );
  const fn = b.module.getGlobal(name) ?? b.module.declare(name, { type, callingConvention });
  return b.call(fn, args, { type, attributes, callingConvention });
}
