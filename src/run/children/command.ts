// Starts one of the scripts in this folder on the JavaScript runtime that is running us.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageOrigin } from "../packages.ts";
import { type ChildName, childSource } from "./sources.ts";

export interface ChildCommand {
  /** For `process.execPath`. The script's own arguments follow these. */
  readonly args: readonly string[];
  /** To add to the child's environment. */
  readonly env: Readonly<Record<string, string>>;
}

const V8_FLAGS: Readonly<Record<ChildName, readonly string[]>> = {
  // The program ends with C's `exit`, which frees Node's globals while V8's background threads may still use them.
  "jit-main": ["--single-threaded"],
  "llvm-passes": [],
  // In KiB, and within the 8 MiB that the system gives. V8's own limit would end deep recursion far too soon.
  "wasi-main": ["--stack-size=7000"],
  // Optimising 70 MB of WebAssembly costs far more than it saves, and LLVM recurses deeply.
  "wasm-clang": ["--no-wasm-tier-up", "--no-wasm-dynamic-tiering", "--wasm-lazy-validation", "--stack-size=4000"],
};

/** Writes a script into `folder`, and says how to run it. */
export function childCommand(name: ChildName, folder: string): ChildCommand {
  const v8Flags = V8_FLAGS[name];
  const script = join(folder, `${name}.mjs`);
  writeFileSync(script, `const parentUrl = ${JSON.stringify(packageOrigin())};\n${childSource(name)}`);
  // Without the variable, an executable that `bun build --compile` made would run its own program again.
  if (process.versions.bun) return { args: [script], env: { BUN_BE_BUN: "1" } };
  if (process.versions.deno) {
    const flags = v8Flags.length > 0 ? [`--v8-flags=${v8Flags.join(",")}`] : [];
    return {
      args: ["run", "--allow-all", "--quiet", "--no-config", "--unstable-detect-cjs", ...flags, script],
      env: {},
    };
  }
  return { args: ["--no-warnings", ...v8Flags, script], env: {} };
}
