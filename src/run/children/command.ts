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

/** Writes a script into `folder`, and says how to run it. */
export function childCommand(name: ChildName, folder: string, v8Flags: readonly string[] = []): ChildCommand {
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
