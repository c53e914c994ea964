// The one place where a module becomes the input of a tool.
import type { Module } from "../build/module.ts";
import { NEWEST_LLVM } from "../ir/versions.ts";
import type { ByteSink } from "../support/byte-writer.ts";
import { printModule } from "../text/print/print.ts";
import { downgradeModule } from "../versions/downgrade/index.ts";

/**
 * A module as a tool reads it. `llvm` is the major version of the tool's LLVM, which may be newer than ours, and
 * `triple` is what the tool compiles for.
 */
export function toolInput(module: Module, llvm: number, triple: string): (sink: ByteSink) => void {
  return (sink) => printModule(llvm < NEWEST_LLVM ? downgradeModule(module, llvm, triple) : module, sink);
}
