import { writeBitcode } from "../bitcode/write/module.ts";
import type { Module } from "../build/module.ts";
import { parseModule } from "../io/parse.ts";
import type { IRModule } from "../ir/module.ts";
import { type PrintOptions, printModule } from "../text/print/print.ts";
import { readInput, writeOutput } from "./files.ts";

/** Reads FILE, or standard input for `-`, as text or bitcode. */
export function loadModule(file: string): Module {
  const { name, bytes } = readInput(file);
  return parseModule(bytes, { file: name });
}

/** Writes bitcode to an OUT that ends in `.bc`, and otherwise text. */
export function saveModule(module: IRModule, out: string | undefined, options?: PrintOptions): void {
  writeOutput(out, out?.endsWith(".bc") ? writeBitcode(module) : (sink) => printModule(module, sink, options));
}
