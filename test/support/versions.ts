// The versions of LLVM that the tests use. They follow from the three that src/ir/versions.ts states.

import { join } from "node:path";
import { expect } from "vitest";
import { DEFAULT_LLVM, NEWEST_LLVM, OLDEST_LLVM } from "../../src/ir/versions.ts";
import { installed } from "./installed.ts";
import { tool } from "./tools.ts";

/** The older LLVMs to check against. Each needs `llvm-as-N`, `llvm-dis-N`, `opt-N` and `llc-N`. */
export const OLDER_LLVMS = process.env.OLDER_LLVMS?.split(",").map(Number) ?? [
  OLDEST_LLVM,
  Math.floor((OLDEST_LLVM + DEFAULT_LLVM) / 2),
];

/** Where .ci/run installs conda-forge's build of the newest LLVM. It has Clang and libLLVM, but no `llvm-as`. */
export const NEWEST_LLVM_FOLDER = installed(`llvm${NEWEST_LLVM}`);

/** Runs one of a version's tools, which has to succeed without a warning. */
export function quietly(name: string, llvm: number, args: string[], input: string | Uint8Array, cwd?: string) {
  const result = tool(`${name}-${llvm}`, args, { input, cwd });
  expect(result.stderr).toBe("");
  return result;
}

/** Runs the newest Clang for a target, with the system's headers. It has to succeed without a warning. */
export function newestClang(target: string, args: string[], input?: string | Uint8Array) {
  const fixed = ["--no-default-config", `--target=${target}`, "--sysroot=/", "--gcc-toolchain=/usr"];
  const quiet = ["-Wno-override-module", "-Wno-unused-command-line-argument"];
  const result = tool(join(NEWEST_LLVM_FOLDER, "bin", `clang-${NEWEST_LLVM}`), [...fixed, ...quiet, ...args], {
    input,
  });
  expect(result.stderr).toBe("");
  return result;
}
