// Where a target's C library has its files on this machine, and how to tell when Clang used another's.
import { existsSync } from "node:fs";
import type { Target } from "../../target/target.ts";
import { hostTarget } from "../host-target.ts";

/** Every header of glibc, musl or a BSD's library includes one of these. */
const HOST_LIBRARY = /^# \d+ "\/usr\/include\/(?:features\.h|sys\/cdefs\.h|bits\/)/m;
/** The part of it that is for this machine's processor. */
const HOST_PROCESSOR = /^# \d+ "\/usr\/include\/(?:bits|machine)\//m;

/** The folders of one kind that Linux distributions keep for one target alone, in Clang's order. */
function foldersOf({ platform, name }: Target, kind: "include" | "lib"): string[] {
  if (platform.macro !== "__linux__" || process.platform !== "linux") return [];
  const multiarch = name.replace("armv7", "arm");
  return [`/usr/${multiarch}/${kind}`, `/usr/${kind}/${multiarch.replace("i686", "i386")}`].filter(existsSync);
}

export const ownFolders = (target: Target): string[] => foldersOf(target, "include");

export function ownObjectFolder(target: Target): string | undefined {
  return foldersOf(target, "lib").find((folder) => existsSync(`${folder}/crt1.o`));
}

/** Whether the target's C library is the kind that /usr/include holds, for whichever processor. */
export function sharesHostLibrary(target: Target): boolean {
  return target.platform.libc === hostTarget()?.platform.libc;
}

/** All the folders to search for a Linux target's system headers. */
export function libraryFolders(target: Target): string[] {
  const own = ownFolders(target);
  const isInstalled = target.platform.macro === "__linux__" && (own.length > 0 || target.name === hostTarget()?.name);
  return isInstalled && sharesHostLibrary(target) ? ["/usr/local/include", ...own, "/usr/include"] : own;
}

/** Whether text that was preprocessed for a foreign target has headers of this machine's C library that do not suit it. */
export function hasWrongLibrary(text: string, target: Target): boolean {
  if (!sharesHostLibrary(target)) return HOST_LIBRARY.test(text);
  return target.family !== hostTarget()?.family && HOST_PROCESSOR.test(text);
}
