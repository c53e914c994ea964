import { Module } from "../build/module.ts";
import { describeArgument } from "../ir/arguments.ts";
import { copyModule } from "../ir/copy-module.ts";
import { IRModule } from "../ir/module.ts";
import { UsageError } from "../support/errors.ts";

/**
 * A copy of a module, metadata included. Editing either leaves the other as it is; they share only their types.
 * @example const instrumented = cloneModule(module);
 */
export function cloneModule(module: IRModule): Module {
  if (!(module instanceof IRModule))
    throw new UsageError(`cloneModule takes a module, not ${describeArgument(module)}.`);
  const clone = new Module(module.name);
  copyModule(module, clone);
  return clone;
}
