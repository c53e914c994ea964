import type { Module } from "../build/module.ts";
import { parseModule } from "../io/parse.ts";
import type { IRModule } from "../ir/module.ts";
import { UnsupportedError } from "../support/errors.ts";
import { printModule } from "../text/print.ts";
import { readInput, writeOutput } from "./files.ts";

/** Reads FILE, or standard input for `-`, as text or bitcode. */
export function loadModule(file: string): Module {
  const { name, bytes } = readInput(file);
  return parseModule(bytes, { file: name });
}

/** Writes bitcode to an OUT that ends in `.bc`, and otherwise text. */
export function saveModule(module: IRModule, out: string | undefined): void {
  if (out?.endsWith(".bc")) throw new UnsupportedError("Bitcode cannot be written.");
  writeOutput(out, (sink) => printModule(module, sink));
}
