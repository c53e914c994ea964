// The one place where a module becomes the input of a tool.
import type { Module } from "../build/module.ts";
import { printModule } from "../text/print.ts";
import type { Content } from "./compiler.ts";

/** A module as a tool reads it. `_llvm` is the major version of the tool's LLVM, which may be newer than ours. */
export function toolInput(module: Module, _llvm: number): Content {
  return (sink) => printModule(module, sink);
}
