// Finds and opens libLLVM.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { NEWEST_LLVM, OLDEST_LLVM } from "../../ir/versions.ts";
import { ToolError } from "../errors.ts";
import { foldersIn, installAdvice, installations, namesIn, versionInPath } from "../places.ts";
import { findSymbol, type Library, loadKoffi, openShared } from "./koffi.ts";

export interface LibLLVM {
  readonly path: string;
  readonly llvm: number;
  readonly library: Library;
}

const LIBLLVM_NAME = /^(libLLVM(-[\d.]+)?\.(so[\d.]*|dylib|dll)|LLVM-C\.dll)$/;

/** The folders in which the system looks for shared libraries. */
export function libraryFolders(): string[] {
  if (process.platform === "win32") return foldersIn("PATH");
  const multiarch = namesIn("/usr/lib").filter((name) => name.includes("-linux-"));
  return [
    ...foldersIn(process.platform === "darwin" ? "DYLD_LIBRARY_PATH" : "LD_LIBRARY_PATH"),
    ...multiarch.map((name) => join("/usr/lib", name)),
    ...["/usr/lib64", "/usr/lib", "/usr/local/lib", "/opt/homebrew/lib"],
  ];
}

function libLLVMsIn(folders: readonly string[]): { path: string; llvm: number }[] {
  return [...new Set(folders)].flatMap((folder) =>
    namesIn(folder)
      .filter((name) => LIBLLVM_NAME.test(name) && existsSync(join(folder, name)))
      .map((name) => {
        const path = join(folder, name);
        return { path, llvm: versionInPath(path) ?? versionInPath(realpathSync(path)) ?? OLDEST_LLVM };
      }),
  );
}

function libLLVMCandidates(): string[] {
  const prefixes = [...installations(), ...foldersIn("PATH").map(dirname)];
  const subfolder = process.platform === "win32" ? "bin" : "lib";
  const found = libLLVMsIn([...libraryFolders(), ...prefixes.map((prefix) => join(prefix, subfolder))]);
  // Two copies of LLVM in one process can clash, so one whose path shows it to be too old is never opened.
  const recent = found.filter(({ llvm }) => llvm >= OLDEST_LLVM);
  // One that is newer than irsmith knows comes last, and the nearest of those first.
  const rank = (llvm: number) => (llvm <= NEWEST_LLVM ? NEWEST_LLVM - llvm : llvm);
  return recent.sort((a, b) => rank(a.llvm) - rank(b.llvm)).map(({ path }) => path);
}

function openLibLLVM(path: string): LibLLVM {
  const library = openShared(path);
  // LLVM 16 added this function.
  if (findSymbol(library, "LLVMGetVersion") === undefined) throw new Error(`it is not LLVM ${OLDEST_LLVM} or later`);
  const major = new Uint32Array(1);
  library.func("LLVMGetVersion", "void", ["void *", "void *", "void *"])(major, null, null);
  return { path, llvm: major[0], library };
}

let opened: LibLLVM | undefined;

/** The newest libLLVM that irsmith knows, or the one that IRSMITH_LIBLLVM names. Throws a ToolError that says what to install. */
export function findLibLLVM(): LibLLVM {
  const override = process.env.IRSMITH_LIBLLVM;
  const passedOver: string[] = [];
  if (override === "none") {
    passedOver.push('IRSMITH_LIBLLVM is "none"');
  } else {
    if (opened) return opened;
    loadKoffi();
    for (const path of override ? [override] : libLLVMCandidates()) {
      try {
        opened = openLibLLVM(path);
        return opened;
      } catch (error) {
        passedOver.push(`${override ? "IRSMITH_LIBLLVM=" : ""}${path}: ${(error as Error).message}`);
      }
    }
  }
  const reasons = passedOver.length > 0 ? ` (${passedOver.join("; ")})` : "";
  throw new ToolError(`No libLLVM ${OLDEST_LLVM} or later was found${reasons}. ${installAdvice("libLLVM")}`);
}
