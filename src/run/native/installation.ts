// Finds the tools that go with a Clang.

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Companion, Installation } from "../compiler.ts";
import { ToolError } from "../errors.ts";
import { findIn, foldersIn, installations } from "../places.ts";
import { findOtherLibrary } from "./other-library.ts";
import { ask, type Clang, isWrapped } from "./probe.ts";
import { remembered } from "./remembered.ts";

function findCompanion(clang: Clang, tool: Companion): string {
  const path = foldersIn("PATH");
  const anywhere = [clang.folder, ...path, ...installations().map((prefix) => join(prefix, "bin"))];
  const llvmName = tool === "ar" ? "llvm-ar" : tool;
  const found =
    findIn([clang.folder], llvmName) ??
    findIn(path, `${llvmName}-${clang.llvm}`) ??
    findIn(anywhere, tool) ??
    findIn(anywhere, llvmName);
  if (found !== undefined) return found;
  throw new ToolError(
    `${tool} was not found beside ${clang.path} or on the PATH. Install LLVM's tools (the package llvm).`,
  );
}

function lldVersion(path: string): number {
  return remembered(["lld", path], () => {
    const version = /LLD (\d+)/.exec(ask(path, ["--version"]).stdout ?? "");
    return version ? { value: Number(version[1]), files: [path] } : { value: 0 };
  });
}

export function installationOf(clang: Clang): Installation {
  return {
    isWrapped: () => isWrapped(clang),
    pathOf: (tool) => (tool === undefined ? clang.path : findCompanion(clang, tool)),
    hasLld(name) {
      // Clang looks in this order.
      const path = findIn([clang.folder, ...foldersIn("PATH")], name);
      return path !== undefined && lldVersion(path) >= clang.llvm;
    },
    otherLibrary: (flags, target) => findOtherLibrary(clang, flags, target),
    helperLibrary(flags) {
      const path = ask(clang.path, [...flags, "-print-libgcc-file-name"]).stdout?.trim() ?? "";
      // For a target that it has no toolchain for, Clang names this machine's libgcc.
      const isForeign =
        flags.some((flag) => flag.startsWith("--target=")) &&
        path.includes(clang.triple.replace(/-\w+-linux/, "-linux"));
      return isAbsolute(path) && existsSync(path) && !isForeign ? path : undefined;
    },
  };
}
