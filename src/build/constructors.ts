// Functions that run before `main` or after it, through LLVM's `llvm.global_ctors` and `llvm.global_dtors`.

import { describeArgument } from "../ir/arguments.ts";
import { arrayType, functionType, structType } from "../ir/compound-types.ts";
import { ConstantAggregate } from "../ir/constants.ts";
import { IRFunction } from "../ir/function.ts";
import { spellName } from "../ir/spelling.ts";
import { type ArrayType, i32, ptr, voidType } from "../ir/types.ts";
import { UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import type { Module } from "./module.ts";

/** Options of a global constructor or destructor. */
export interface ConstructorOptions {
  /**
   * The priority, from 0 to 65535 (the default). Constructors run from low to high, and destructors from high to low.
   */
  priority?: number;
}

const LAST_PRIORITY = 65535;
const LISTS = { addConstructor: "llvm.global_ctors", addDestructor: "llvm.global_dtors" };

export function addToList(
  module: Module,
  operation: keyof typeof LISTS,
  fn: IRFunction,
  options: ConstructorOptions,
): void {
  checkOptions(operation, options, ["priority"]);
  const { priority = LAST_PRIORITY } = options;
  if (!(fn instanceof IRFunction) || !module.owns(fn))
    throw new UsageError(`${operation} takes a function of this module, not ${describeArgument(fn)}.`);
  if (fn.functionType !== functionType(voidType, []) || fn.callingConvention !== "ccc") {
    throw new UsageError(
      `${operation}: @${spellName(fn.name)} must take nothing, return void and have the C calling convention.`,
    );
  }
  if (!Number.isInteger(priority) || priority < 0 || priority > LAST_PRIORITY)
    throw new UsageError(`${operation}: a priority is a whole number from 0 to ${LAST_PRIORITY}, not ${priority}.`);

  // The array's length is part of its type, so each addition makes a new variable.
  const old = module.getVariable(LISTS[operation]);
  const known = old?.initializer;
  const entry = structType([i32, fn.type, ptr]);
  if (known !== undefined && (known.type as ArrayType).element !== entry)
    throw new UsageError(`${operation}: the entries of @${LISTS[operation]} must have the type ${entry}.`);
  const entries = (known instanceof ConstantAggregate ? known.operands : []).concat(entry.const([priority, fn, null]));
  const initializer = new ConstantAggregate(arrayType(entry, entries.length), entries);
  // No code may refer to the list, so there are no uses to look for.
  if (old !== undefined) module.disown(old);
  module.variable(LISTS[operation], initializer.type, { initializer, linkage: "appending" });
}
