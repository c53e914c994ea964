// Builds a module together with C source, and compares a module's calls with Clang's.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ImportCOptions, importC } from "irsmith/c";
import { Module } from "../../src/build/module.ts";
import { GCC_TARGETS } from "./c-gcc.ts";
import { llvmTool } from "./llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "./tools.ts";

export const HOST = "x86_64-linux-gnu";

/** C declarations in a new module. */
export function libraryFor(target: string, header: string, options?: ImportCOptions) {
  return importC(new Module("test", { target }), header, options);
}

/** Links IR with source that GCC, or another compiler, builds, and runs the program. */
export function runWith(
  module: Module | string,
  source: string,
  options: { target?: string; compiler?: string; level?: string } = {},
) {
  const { target = HOST, level = "-O0" } = options;
  const [prefix, emulator] = GCC_TARGETS[target];
  const { compiler = `${prefix}gcc` } = options;
  const cwd = scratchFolder();
  const file = compiler.endsWith("++") ? "main.cpp" : "main.c";
  writeFileSync(join(cwd, file), source);
  tool(llvmTool("clang"), [`--target=${target}`, "-w", level, "-c", "-x", "ir", "-", "-o", "ours.o"], {
    cwd,
    input: String(module),
  });
  tool(compiler, ["-w", ...(emulator ? ["-static"] : []), file, "ours.o", "-o", "program"], { cwd });
  return emulator ? tryTool(emulator, ["./program"], { cwd }) : tryTool("./program", [], { cwd });
}

export function clangIr(source: string, language: string, target: string, ...flags: string[]): string {
  return tool(
    llvmTool("clang"),
    [`--target=${target}`, "-w", "-S", "-emit-llvm", "-o", "-", ...flags, "-x", language, "-"],
    {
      input: source,
    },
  ).stdout;
}

const HINTS =
  / (noundef|nonnull|dso_local|dead_on_unwind|dead_on_return|noalias|writable|dereferenceable\(\d+\)|#\d+)(?=[ ,)]|$)|, !.*| personality.*| \{$/g;

/** A function's heading and then its calls and `inalloca` frames, without names or hints. */
export function sequenceOf(module: Module | string, name: string): string[] {
  const lines = String(module).split("\n");
  const start = lines.findIndex((line) => line.startsWith("define ") && line.includes(`@${name}(`));
  if (start < 0) throw new Error(`There is no definition of ${name}.`);
  return lines
    .slice(start, lines.indexOf("}", start))
    .filter((line) => /^define |\b(call|invoke|alloca inalloca) /.test(line))
    .map((line) =>
      line
        .replace(HINTS, "")
        .replace(/%(?!struct\.)[\w.]+/g, "%")
        .replace(/^ *(% = )?/, ""),
    );
}
