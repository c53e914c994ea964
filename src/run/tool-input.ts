// The one place where a module becomes the input of a tool.
import type { Module } from "../build/module.ts";
import type { ByteSink } from "../support/byte-writer.ts";
import { printModule } from "../text/print.ts";

/** A module as a tool reads it. `_llvm` is the major version of the tool's LLVM, which may be newer than ours. */
export function toolInput(module: Module, _llvm: number): (sink: ByteSink) => void {
  return (sink) => printModule(module, sink);
}
