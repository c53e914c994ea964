// Other builders, which `--peers` adds to the table. They are installed apart from the project.
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Command, capture, ROOT, WORK } from "./measure.ts";

/** Needs Debian's python3-llvmlite, and llvm-14-dev and cmake for llvm-bindings, which compiles for some minutes. */
export function installPeers(): Record<string, Command> {
  const folder = join(WORK, "peers");
  mkdirSync(folder, { recursive: true });
  if (!existsSync(join(folder, "node_modules", "llvm-bindings"))) {
    writeFileSync(join(folder, "package.json"), "{}");
    capture(["npm", "install", "--prefix", folder, "llvm-bindings@0.4.2"]);
  }
  copyFileSync(join(ROOT, "bench", "peers", "bindings.cjs"), join(folder, "bindings.cjs"));
  return {
    "llvm-bindings": [process.execPath, join(folder, "bindings.cjs")],
    llvmlite: ["/usr/bin/python3", join(ROOT, "bench", "peers", "lite.py")],
  };
}
