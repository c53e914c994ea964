// Finds the newest Clang that is recent enough and can link. IRSMITH_CLANG names one, or is "none".

import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { NEWEST_LLVM, OLDEST_LLVM } from "../../ir/versions.ts";
import { ToolError } from "../errors.ts";
import { distinctFolders, findIn, foldersIn, installAdvice, installations, namesIn, versionInPath } from "../places.ts";
import { type Clang, identify, whyCannotLink } from "./probe.ts";

export interface ClangSearch {
  /** The newest that can link. */
  readonly clang: Clang | undefined;
  /** The newest that is recent enough, which can make an object or preprocess even if it cannot link. */
  readonly newest: Clang | undefined;
  /** A line for each Clang that was tried and turned down. */
  readonly passedOver: readonly string[];
}

const CLANG_NAME = /^clang(-\d+|-mp-\d+|\d+)?(\.exe)?$/;

/** Each distinct Clang on the PATH or in a usual place, with the version that its path shows. */
function candidates(): { path: string; llvm: number }[] {
  const byRealPath = new Map<string, { path: string; llvm: number }>();
  for (const folder of distinctFolders([
    ...foldersIn("PATH"),
    ...installations().map((prefix) => join(prefix, "bin")),
  ])) {
    for (const name of namesIn(folder).filter((name) => CLANG_NAME.test(name))) {
      const path = join(folder, name);
      if (!existsSync(path)) continue;
      const real = realpathSync(path);
      const llvm = versionInPath(real) ?? versionInPath(path) ?? identify(path)?.llvm ?? 0;
      if (!byRealPath.has(real)) byRealPath.set(real, { path, llvm });
    }
  }
  return [...byRealPath.values()];
}

/** The one that the user named, or else all that there are, the newest first. */
function pathsToTry(override: string | undefined): string[] {
  if (override === "none") return [];
  // A relative path must not come to mean another file when the current folder changes.
  if (override) return [/[\\/]/.test(override) ? resolve(override) : (findIn(foldersIn("PATH"), override) ?? override)];
  return candidates()
    .sort((a, b) => b.llvm - a.llvm)
    .map(({ path }) => path);
}

function search(override: string | undefined): ClangSearch {
  if (override === "none") return { clang: undefined, newest: undefined, passedOver: ['IRSMITH_CLANG is "none"'] };
  const passedOver: string[] = [];
  let newest: Clang | undefined;
  for (const path of pathsToTry(override)) {
    const clang = identify(path);
    if (!clang && override) {
      throw new ToolError(
        `IRSMITH_CLANG is "${override}", which does not run as Clang. Give a path to one, or "none".`,
      );
    }
    if (!clang || clang.llvm < OLDEST_LLVM) {
      passedOver.push(clang ? `${path} is LLVM ${clang.llvm}, older than ${OLDEST_LLVM}` : `${path} does not run`);
      continue;
    }
    newest ??= clang;
    const problem = whyCannotLink(clang);
    if (problem === undefined) return { clang, newest, passedOver };
    passedOver.push(`${path} cannot link: ${problem}`);
  }
  return { clang: undefined, newest, passedOver };
}

const searches = new Map<string, ClangSearch>();

/** Searches once for each setting of the environment. */
export function findClang(): ClangSearch {
  const { IRSMITH_CLANG, PATH } = process.env;
  const key = `${IRSMITH_CLANG}\0${PATH}`;
  const found = searches.get(key) ?? search(IRSMITH_CLANG);
  searches.set(key, found);
  return found;
}

/** The newest Clang whose IR irsmith can read back, if there is one. */
export function findKnownClang(): Clang | undefined {
  const { newest } = findClang();
  if (newest === undefined || newest.llvm <= NEWEST_LLVM) return newest;
  for (const path of pathsToTry(process.env.IRSMITH_CLANG)) {
    const clang = identify(path);
    if (clang && clang.llvm >= OLDEST_LLVM && clang.llvm <= NEWEST_LLVM) return clang;
  }
  return undefined;
}

/** Says that there is no Clang, why, and what to install. */
export function noClang(): string {
  const { passedOver } = findClang();
  const reasons = passedOver.length > 0 ? ` (${passedOver.join("; ")})` : "";
  return `No Clang ${OLDEST_LLVM} or later that can link was found${reasons}. ${installAdvice("clang")}`;
}
