// Finds the C library of a target that does not share this machine's. Clang tells Linux's libraries apart only by the
// name of the loader, so for a musl target it takes glibc's headers and objects, whose structs differ.
import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Target } from "../../target/target.ts";
import type { OtherLibrary } from "../compiler.ts";
import { ownFolders, ownObjectFolder } from "../preprocess/libraries.ts";
import { ask, type Clang } from "./probe.ts";

/** Only glibc has this file, for profiling, beside its libc. */
const MARK_OF_GLIBC = "Mcrt1.o";

/** Clang prints the bare name of a file that it does not find. */
function folderOfLibc(clang: Clang, flags: readonly string[]): string | undefined {
  for (const name of ["libc.a", "libc.so"]) {
    const path = ask(clang.path, [...flags, `-print-file-name=${name}`]).stdout?.trim() ?? "";
    if (isAbsolute(path)) return realpathSync.native(dirname(path));
  }
  return undefined;
}

export function findOtherLibrary(clang: Clang, flags: readonly string[], target: Target): OtherLibrary | undefined {
  const found = folderOfLibc(clang, flags);
  const isRight = found !== undefined && existsSync(join(found, MARK_OF_GLIBC)) === (target.platform.libc === "glibc");
  return isRight ? undefined : { mistaken: found, headers: ownFolders(target), objects: ownObjectFolder(target) };
}
