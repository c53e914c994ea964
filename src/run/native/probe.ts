// Asks a Clang what it is and what it can do.
import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { makeTemporaryFolder, removeFolder } from "../cleanup.ts";
import { namesIn } from "../places.ts";
import { childProcess } from "../process.ts";
import { type Finding, remembered, stampsOf } from "./remembered.ts";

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

let lastDryRun: { readonly question: string; readonly answer: ReturnType<typeof ask> } | undefined;

/** What Clang would run to make a program. One answer serves for two questions in a row. */
function dryRun(path: string, flags: readonly string[]): ReturnType<typeof ask> {
  const question = JSON.stringify([path, flags, clangEnvironment(), stampsOf([path])]);
  const earlier = lastDryRun?.question === question ? lastDryRun.answer : undefined;
  const answer = earlier ?? ask(path, [...flags, "-###", "-x", "c", "-"]);
  lastDryRun = earlier ? undefined : { question, answer };
  return answer;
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

/**
 * What `--version` prints. Clang's dry run starts with the same, and is needed next anyway. A wrapper, which lies
 * outside Clang's own folder, may answer the two differently.
 */
function versionText(path: string): string {
  const shown = dryRun(path, []).stderr ?? "";
  return installedFolder(shown) === folderOf(path) ? shown : (ask(path, ["--version"]).stdout ?? "");
}

function askIdentity(path: string): Finding<Clang | undefined> {
  // Without the developer tools, macOS's /usr/bin/clang opens a dialogue box that offers to install them.
  const isAppleStub = process.platform === "darwin" && path === "/usr/bin/clang";
  if (isAppleStub && ask("/usr/bin/xcode-select", ["-p"]).status !== 0) return { value: undefined };
  const text = versionText(path);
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
  return { value: { path, ...version, folder, files }, files };
}

/** What the program at `path` is, or undefined if it does not run as Clang. */
export function identify(path: string): Clang | undefined {
  return remembered(["clang", path, clangEnvironment()], () => askIdentity(path));
}

/**
 * The linker and the C library's start-up objects, if the command that Clang would run shows that it found them all.
 * It names by a bare name whatever it did not find. This is several times faster than a link.
 */
function filesOfLink(clang: Clang, flags: readonly string[]): string[] | undefined {
  const { status, stderr } = dryRun(clang.path, flags);
  const command = status === 0 ? stderr.trimEnd().split("\n").at(-1) : undefined;
  const [linker, ...args] = Array.from(command?.matchAll(/"([^"]*)"/g) ?? [], ([, arg]) => arg);
  const startUp = args.filter((arg) => /crt[^/]*\.o$|libclang_rt.*\.a$/.test(arg));
  const files = [linker, ...startUp];
  return startUp.length > 0 && files.every((file) => isAbsolute(file) && existsSync(file)) ? files : undefined;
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
  return remembered(["links", clang.path, flags, clangEnvironment()], () => {
    const found = filesOfLink(clang, flags);
    const problem = found ? undefined : tryLink(clang, flags);
    return { value: problem, files: problem === undefined ? [...clang.files, ...(found ?? [])] : undefined };
  });
}
