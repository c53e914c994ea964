// Finds the newest Clang that is recent enough and can link. IRSMITH_CLANG names one, or is "none".

import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { OLDEST_LLVM } from "../../ir/versions.ts";
import { makeTemporaryFolder, removeFolder } from "../cleanup.ts";
import { ToolError } from "../errors.ts";
import { foldersIn, installAdvice, installations, namesIn, versionInPath } from "../places.ts";
import { childProcess } from "../process.ts";

export interface Clang {
  readonly path: string;
  /** The major version of its LLVM, which for Apple's Clang is not the one that it shows. */
  readonly llvm: number;
  /** The first line of `--version`. */
  readonly banner: string;
  /** The triple that it compiles for by default. */
  readonly triple: string;
}

export interface ClangSearch {
  /** The newest that can link. */
  readonly clang: Clang | undefined;
  /** The newest that is recent enough, which can make an object or preprocess even if it cannot link. */
  readonly newest: Clang | undefined;
  /** A line for each Clang that was tried and turned down. */
  readonly passedOver: readonly string[];
}

const PROBE_TIMEOUT_MS = 30_000;
const CLANG_NAME = /^clang(-\d+|-mp-\d+|\d+)?(\.exe)?$/;

/** The LLVM behind each Apple Clang whose number differs. Where a series spans two, this is the older. */
const APPLE_LLVM: Record<number, number> = { 15: 16, 16: 17, 17: 19 };

/** Reads the output of `clang --version`. */
export function parseClangVersion(text: string): Omit<Clang, "path"> | undefined {
  const version = /^(.*?)(?:clang|LLVM) version (\d+).*/m.exec(text);
  const triple = /^Target: (\S+)/m.exec(text)?.[1];
  if (!version || !triple) return undefined;
  const shown = Number(version[2]);
  const llvm = version[1].startsWith("Apple") ? (APPLE_LLVM[shown] ?? shown) : shown;
  return { llvm, banner: version[0], triple };
}

function ask(command: string, args: string[], input = "") {
  return childProcess().spawnSync(command, args, {
    input,
    encoding: "utf8",
    timeout: PROBE_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
}

function identify(path: string): Clang | undefined {
  // Without the developer tools, macOS's /usr/bin/clang opens a dialogue box that offers to install them.
  const isAppleStub = process.platform === "darwin" && path === "/usr/bin/clang";
  if (isAppleStub && ask("/usr/bin/xcode-select", ["-p"]).status !== 0) return undefined;
  const version = parseClangVersion(ask(path, ["--version"]).stdout ?? "");
  return version && { path, ...version };
}

/** Why `clang` cannot link a program with these flags, or `undefined` if it can. */
export function linkFault(clang: Clang, flags: readonly string[] = []): string | undefined {
  const folder = makeTemporaryFolder();
  try {
    const args = [...flags, "-x", "c", "-", "-o", join(folder, "probe")];
    const { status, stderr, error } = ask(clang.path, args, "int main(void) { return 0; }\n");
    return status === 0 ? undefined : stderr?.trim().split("\n")[0] || (error?.message ?? `status ${status}`);
  } finally {
    removeFolder(folder);
  }
}

/** Each distinct Clang on the PATH or in a usual place, with the version that its path shows. */
function candidates(): { path: string; llvm: number }[] {
  const byRealPath = new Map<string, { path: string; llvm: number }>();
  for (const folder of [...foldersIn("PATH"), ...installations().map((prefix) => join(prefix, "bin"))]) {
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

function search(override: string | undefined): ClangSearch {
  if (override === "none") return { clang: undefined, newest: undefined, passedOver: ['IRSMITH_CLANG is "none"'] };
  const newestFirst = () => candidates().sort((a, b) => b.llvm - a.llvm);
  const paths = override ? [override] : newestFirst().map(({ path }) => path);
  const passedOver: string[] = [];
  let newest: Clang | undefined;
  for (const path of paths) {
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
    const fault = linkFault(clang);
    if (fault === undefined) return { clang, newest, passedOver };
    passedOver.push(`${path} cannot link: ${fault}`);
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

/** Says that there is no Clang, why, and what to install. */
export function noClang(): string {
  const { passedOver } = findClang();
  const reasons = passedOver.length > 0 ? ` (${passedOver.join("; ")})` : "";
  return `No Clang ${OLDEST_LLVM} or later that can link was found${reasons}. ${installAdvice("clang")}`;
}
