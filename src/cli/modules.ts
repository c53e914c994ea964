import { isBitcode } from "../bitcode/magic.ts";
import { writeBitcode } from "../bitcode/write/module.ts";
import type { Module } from "../build/module.ts";
import { parseModule } from "../io/parse.ts";
import type { IRModule } from "../ir/module.ts";
import { checkExtension, kindOfFile } from "../run/build/file-kinds.ts";
import type { Content } from "../run/compiler.ts";
import { type PrintOptions, printModule } from "../text/print/print.ts";
import { readInput, STDIN, writeOutput } from "./files.ts";
import { checkUsage } from "./report.ts";

/** For each file that a module was read from, whether it holds bitcode. */
const holdsBitcode = new Map<string | number, boolean>();

/** Reads FILE, or standard input for `-`, as text or bitcode. */
export function loadModule(file: string): Module {
  const { name, bytes } = readInput(file);
  holdsBitcode.set(file === "-" ? STDIN : file, isBitcode(bytes));
  return parseModule(bytes, { file: name });
}

export function namesBitcode(out: string | undefined): boolean {
  return out !== undefined && kindOfFile(out)?.emits[0] === "bitcode";
}

/** Writes bitcode to an OUT that ends in `.bc`, and otherwise text. OUT may be an input only if that is of its kind. */
export function saveModule(module: IRModule, out: string | undefined, options?: PrintOptions): void {
  const asBitcode = namesBitcode(out);
  checkUsage(() => checkExtension(out ?? "", asBitcode ? "bitcode" : "llvm"));
  const text: Content = (sink) => printModule(module, sink, { ...options, reuseBuffer: true });
  writeOutput(
    out,
    asBitcode ? writeBitcode(module, { llvm: options?.llvm }) : text,
    (input) => holdsBitcode.get(input) === asBitcode,
  );
}
