import { llvmTool } from "./llvm-tools.ts";
import { tool } from "./tools.ts";

/** The IR of the random C program that csmith makes from a seed, before any of LLVM's passes. */
export function csmithIR(seed: number, folder: string, flags: string[] = []): string {
  const source = tool("csmith", ["--seed", String(seed), "--max-funcs", "6"], { cwd: folder }).stdout;
  const args = ["-xc", "-w", "-I/usr/include/csmith", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", ...flags];
  return tool(llvmTool("clang"), [...args, "-o-", "-"], { input: source }).stdout;
}
