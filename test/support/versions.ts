import { expect } from "vitest";
import { tool } from "./tools.ts";

/** The older LLVMs to check against. Each needs `llvm-as-N`, `llvm-dis-N`, `opt-N` and `llc-N`. */
export const OLDER_LLVMS = (process.env.OLDER_LLVMS ?? "16,19").split(",").map(Number);

/** Runs one of a version's tools, which has to succeed without a warning. */
export function quietly(name: string, llvm: number, args: string[], input: string | Uint8Array, cwd?: string) {
  const result = tool(`${name}-${llvm}`, args, { input, cwd });
  expect(result.stderr).toBe("");
  return result;
}
