// Where LLVM is installed on each system.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/** Folders that hold an installation's bin/ and lib/. A `*` ends a name that goes on with a version, or stops. */
const PREFIXES: Partial<Record<NodeJS.Platform, readonly string[]>> = {
  darwin: ["/opt/homebrew/opt/llvm*", "/usr/local/opt/llvm*", "/opt/local/libexec/llvm*"],
  win32: ["ProgramFiles", "ProgramW6432", "LOCALAPPDATA"].flatMap((variable) => {
    const root = process.env[variable];
    return root ? [join(root, "LLVM"), join(root, "Programs", "LLVM")] : [];
  }),
};
const UNIX_PREFIXES = [
  "/usr/lib/llvm*",
  "/usr/lib64/llvm*",
  "/usr/lib/llvm/*",
  "/usr/local/llvm*",
  "/opt/llvm*",
  "/home/linuxbrew/.linuxbrew/opt/llvm*",
];

/** The names in a folder, or none if it cannot be read. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The folders that exist, each under the first of its names. /bin is often /usr/bin, which is slow to list twice. */
export function distinctFolders(folders: readonly string[]): string[] {
  const existing = folders.filter((folder) => existsSync(folder));
  const realPaths = existing.map((folder) => realpathSync.native(folder));
  return existing.filter((_, index) => realPaths.indexOf(realPaths[index]) === index);
}

function expand(pattern: string): string[] {
  if (!pattern.endsWith("*")) return [pattern];
  const folder = pattern.slice(0, pattern.lastIndexOf("/"));
  const stem = pattern.slice(folder.length + 1, -1);
  return namesIn(folder)
    .filter((name) => name.startsWith(stem) && /^[-@]?[\d.]*$/.test(name.slice(stem.length)))
    .map((name) => join(folder, name));
}

/** The LLVM installations in this system's usual places. */
export function installations(): string[] {
  return (PREFIXES[process.platform] ?? UNIX_PREFIXES).flatMap(expand);
}

/** The folders in a variable such as PATH. Relative ones are left out, since they would run whatever lies about. */
export function foldersIn(variable: string): string[] {
  return (process.env[variable] ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
}

/** The path of a program in the first of some folders that has it. */
export function findIn(folders: readonly string[], name: string): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return folders.map((folder) => join(folder, file)).find((path) => existsSync(path));
}

/** The major version in a path such as /usr/lib/llvm-22/bin/clang or libLLVM.so.22.1, if it shows one. */
export function versionInPath(path: string): number | undefined {
  const match = [...path.matchAll(/(?:llvm|clang)(?:\.so\.|[-@/])?([3-9]|\d\d)(?!\d)/gi)].at(-1);
  return match ? Number(match[1]) : undefined;
}

/** What to tell someone who has no usable Clang or libLLVM. */
export function installAdvice(tool: "clang" | "libLLVM"): string {
  if (process.platform === "win32") return "Install LLVM (winget install LLVM.LLVM) and Visual Studio's Build Tools.";
  if (process.platform === "darwin") {
    return `Install it with ${tool === "clang" ? "xcode-select --install, or " : ""}brew install llvm.`;
  }
  const [debian, fedora] = tool === "clang" ? ["clang-22", "clang"] : ["libllvm22", "llvm-libs"];
  return `Install it with apt install ${debian} (or another version from 16 on), or dnf install ${fedora}.`;
}
