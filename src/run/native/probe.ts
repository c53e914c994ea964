// Asks a Clang what it is and what it can do.

import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeTemporaryFolder, removeFolder } from "../cleanup.ts";
import { namesIn } from "../places.ts";
import { childProcess } from "../process.ts";
import { BARE_LINK, type Command, filesOfLink, soleCommandIn } from "./link-command.ts";
import { type Finding, remembered } from "./remembered.ts";

export interface Clang {
  readonly path: string;
  /** The major version of its LLVM, which for Apple's Clang is not the one that it shows. */
  readonly llvm: number;
  /** The first line of `--version`. */
  readonly banner: string;
  /** The triple that it compiles for by default. */
  readonly triple: string;
  /** The folder of the program itself, behind any link or wrapper. */
  readonly folder: string;
  /** The files that make it what it is: the program, its libraries and its configuration. */
  readonly files: readonly string[];
  /** How it links a program with no flags, if a dry run shows that it can. */
  readonly bareLink?: Command;
}

const PROBE_TIMEOUT_MS = 30_000;
/** The LLVM behind each Apple Clang whose number differs. Where a series spans two, this is the older. */
const APPLE_LLVM: Record<number, number> = { 15: 16, 16: 17, 17: 19 };
/** The variables that change what Clang does, apart from where it looks for headers. */
const VARIABLES = [
  ...["PATH", "COMPILER_PATH", "LIBRARY_PATH", "LIB", "CCC_OVERRIDE_OPTIONS", "CLANG_NO_DEFAULT_CONFIG"],
  ...["DEVELOPER_DIR", "SDKROOT", "MACOSX_DEPLOYMENT_TARGET", "IPHONEOS_DEPLOYMENT_TARGET"],
];
/** What `xcode-select` changes, and with it the Clang behind /usr/bin/clang. */
const XCODE_CHOICE = "/var/db/xcode_select_link";

/** The values of the variables that change what Clang does. Only those in `ignored` are left out. */
export function clangEnvironment(ignored: readonly string[] = []): (string | undefined)[] {
  return VARIABLES.filter((name) => !ignored.includes(name)).map((name) => process.env[name]);
}

export function ask(command: string, args: readonly string[], input = "") {
  return childProcess().spawnSync(command, args, {
    input,
    encoding: "utf8",
    timeout: PROBE_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
}

/** A command of the linker's, with the marks of link-command.ts, and the files that it rests on. */
interface LinkFinding {
  readonly command: Command;
  readonly files: readonly string[];
}

/** What Clang says that it would run, after the lines of `--version`. This is several times faster than a link. */
function dryRun(path: string, args: readonly string[]): string {
  return ask(path, ["-###", ...args]).stderr ?? "";
}

function linkShownIn(text: string): LinkFinding | undefined {
  const command = soleCommandIn(text);
  const files = command && filesOfLink(command);
  return files && { command, files };
}

/** Reads the output of `clang --version`. */
export function parseClangVersion(text: string): Pick<Clang, "llvm" | "banner" | "triple"> | undefined {
  const version = /^(.*?)(?:clang|LLVM) version (\d+).*/m.exec(text);
  const triple = /^Target: (\S+)/m.exec(text)?.[1];
  if (!version || !triple) return undefined;
  const shown = Number(version[2]);
  const llvm = version[1].startsWith("Apple") ? (APPLE_LLVM[shown] ?? shown) : shown;
  return { llvm, banner: version[0], triple };
}

const installedFolder = (text: string): string | undefined => /^InstalledDir: (.*?)\r?$/m.exec(text)?.[1];
const folderOf = (path: string): string => dirname(existsSync(path) ? realpathSync(path) : path);

function askIdentity(path: string): Finding<Clang | undefined> {
  // Without the developer tools, macOS's /usr/bin/clang opens a dialogue box that offers to install them.
  const isAppleStub = process.platform === "darwin" && path === "/usr/bin/clang";
  if (isAppleStub && ask("/usr/bin/xcode-select", ["-p"]).status !== 0) return { value: undefined };
  const shown = dryRun(path, BARE_LINK);
  // A wrapper, which lies outside Clang's own folder, may answer the two questions differently.
  const text = installedFolder(shown) === folderOf(path) ? shown : (ask(path, ["--version"]).stdout ?? "");
  const version = parseClangVersion(text);
  if (!version) return { value: undefined };

  const folder = installedFolder(text) ?? folderOf(path);
  const libraries = join(folder, "..", "lib");
  const files = [
    path,
    // The folder's own time shows a new configuration file.
    ...[folder, join(folder, process.platform === "win32" ? "clang.exe" : "clang")],
    ...namesIn(libraries).flatMap((name) =>
      /^lib(LLVM|clang-cpp)[-.].*(so|dylib)/.test(name) ? [join(libraries, name)] : [],
    ),
    ...Array.from(text.matchAll(/^Configuration file: (.*?)\r?$/gm), ([, file]) => file),
    ...(isAppleStub ? [XCODE_CHOICE] : []),
  ];
  const link = linkShownIn(shown);
  return {
    value: { path, ...version, folder, files, bareLink: link?.command },
    files: [...files, ...(link?.files ?? [])],
  };
}

/** What the program at `path` is, or undefined if it does not run as Clang. */
export function identify(path: string): Clang | undefined {
  return remembered(["identity", path, clangEnvironment()], () => askIdentity(path));
}

/** A wrapper lies outside Clang's own folder. */
export function isWrapped(clang: Clang): boolean {
  return folderOf(clang.path) !== clang.folder;
}

/** The command that Clang runs for a link with marks, or undefined if that cannot stand in for Clang. */
export function linkerCommand(clang: Clang, args: readonly string[]): Command | undefined {
  if (isWrapped(clang)) return undefined;
  if (JSON.stringify(args) === JSON.stringify(BARE_LINK)) return clang.bareLink;
  return remembered(["linker", clang.path, args, clangEnvironment()], () => {
    const link = linkShownIn(dryRun(clang.path, args));
    return { value: link?.command, files: [...clang.files, ...(link?.files ?? [])] };
  });
}

function tryLink(clang: Clang, flags: readonly string[]): string | undefined {
  const folder = makeTemporaryFolder();
  try {
    const args = [...flags, "-x", "c", "-", "-o", join(folder, "probe")];
    const { status, stderr, error } = ask(clang.path, args, "int main(void) { return 0; }\n");
    return status === 0 ? undefined : stderr?.trim().split("\n")[0] || (error?.message ?? `status ${status}`);
  } finally {
    removeFolder(folder);
  }
}

/** Why `clang` cannot link a program with these flags, or `undefined` if it can. */
export function whyCannotLink(clang: Clang, flags: readonly string[] = []): string | undefined {
  if (flags.length === 0 && clang.bareLink !== undefined) return undefined;
  return remembered(["links", clang.path, flags, clangEnvironment()], () => {
    const found = flags.length === 0 ? undefined : linkShownIn(dryRun(clang.path, [...flags, ...BARE_LINK]))?.files;
    const problem = found ? undefined : tryLink(clang, flags);
    return { value: problem, files: problem === undefined ? [...clang.files, ...(found ?? [])] : undefined };
  });
}
