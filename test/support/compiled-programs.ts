// Real compilers' output for the programs in test/fixtures/programs, for round trips through text and bitcode.

import { fileURLToPath } from "node:url";
import { llvmTool } from "./llvm-tools.ts";
import { tool } from "./tools.ts";

export interface CompiledProgram {
  readonly name: string;
  /** Runs the compiler, and gives its IR text. */
  compile(): string;
}

const TARGETS = ["x86_64-linux-gnu", "x86_64-pc-windows-msvc", "arm64-apple-macosx13"];
const LEVELS = ["-O0", "-O2"];

function program(compiler: string, file: string, options: string[], output: string[]): CompiledProgram {
  const path = fileURLToPath(new URL(`../fixtures/programs/${file}`, import.meta.url));
  return {
    name: [compiler, ...options].join(" "),
    compile: () => tool(compiler, [...options, ...output, "-g", "-o", "-", path]).stdout,
  };
}

const clang = (...options: string[]) => program(llvmTool("clang"), "features.c", options, ["-S", "-emit-llvm"]);
const clangxx = (...options: string[]) =>
  program(llvmTool("clang++"), "features.cpp", options, ["-std=c++20", "-S", "-emit-llvm"]);
const rustc = (level: string) =>
  program("rustc", "features.rs", [`-Copt-level=${level}`], ["--crate-type=lib", "--emit=llvm-ir"]);

export const compiledPrograms: readonly CompiledProgram[] = [
  ...TARGETS.flatMap((target) =>
    LEVELS.flatMap((level) => [clang(`--target=${target}`, level), clangxx(`--target=${target}`, level)]),
  ),
  clang("-O1", "-fno-discard-value-names", "-fdebug-macro", "-fsanitize=address,undefined"),
  // Coroutines before they are split, and inalloca.
  clangxx("--target=i686-pc-windows-msvc", "-O2", "-Xclang", "-disable-llvm-passes"),
  rustc("0"),
  rustc("2"),
];
