import { accessSync, constants, existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { C_STANDARDS, type CStandard, checkDefines } from "../c/preprocess/initial-macros.ts";
import { UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { decodeText } from "../support/text.ts";
import { getTarget, type Target } from "../target/target.ts";
import type { Compiler } from "./compiler.ts";
import { ToolError } from "./errors.ts";
import { findClang, noClang } from "./native/find-clang.ts";
import type { Clang } from "./native/probe.ts";
import { systemCompiler } from "./native/system-compiler.ts";
import { preprocessBundled } from "./preprocess/bundled.ts";
import { diagnosticError, readText } from "./preprocess/diagnostics.ts";
import { hasWrongLibrary, ownFolders, sharesHostLibrary } from "./preprocess/libraries.ts";
import { type Request, TEXT_INPUT, targetFlags, textInput } from "./preprocess/request.ts";
import { listingFlags, withRestoredMacros } from "./preprocess/restored-macros.ts";
import { fileError } from "./system-error.ts";
import { sameTarget } from "./triples.ts";
import { NO_BUNDLED_CLANG } from "./wasm/bundled-compiler.ts";
import { isInstalled } from "./wasm/compiler-process.ts";

const DEBIAN_WASI = "/usr/include/wasm32-wasi";
const OPTIONS = ["target", "includeDirs", "defines", "standard", "sysroot", "compileArgs", "file", "signal"];
const IN_HOST_LIBRARY = /^\/usr\/include\/.*error:/m;

/** How to preprocess. */
export interface PreprocessOptions {
  /** The target whose predefined macros and system headers apply. Parse or import the result for the same one. */
  readonly target: string | Target;
  /** Folders to search for headers, as `-I` names them. */
  readonly includeDirs?: readonly string[];
  /** Macros as `-D` takes them: "NAME" or "NAME=VALUE". */
  readonly defines?: readonly string[];
  /** The version of C, always with the GNU extensions. The default is "c17". */
  readonly standard?: CStandard;
  /** The folder that holds the target's headers, as for `--sysroot`. It needs an installed Clang. */
  readonly sysroot?: string;
  /** Further arguments for Clang, such as `["-pthread", "-isystem", "sdk/include"]`. */
  readonly compileArgs?: readonly string[];
  /** For text: the name that errors show. Its `#include "..."` lines are looked up beside that name. */
  readonly file?: string;
  /** Cancels the work. */
  readonly signal?: AbortSignal;
}

/**
 * Preprocesses C text, or a file given as `{ path }`, for `importC` or `parseC`. The result keeps line markers and
 * macro definitions. It uses the system's Clang if there is one, and otherwise the WebAssembly build.
 *
 * @example
 * const zlib = importC(module, await preprocess("#include <zlib.h>", { target }));
 */
export async function preprocess(
  source: string | Uint8Array | { readonly path: string },
  options: PreprocessOptions,
): Promise<string> {
  const request = checkRequest(source, options);
  const { target } = request;
  const { newest } = findClang();
  if (!newest && !isInstalled("@yowasp/clang")) throw new ToolError(`${noClang()}\n${NO_BUNDLED_CLANG}`);
  if (!newest && options.sysroot !== undefined) throw new ToolError(`"sysroot" needs an installed Clang. ${noClang()}`);

  const isForeign = options.sysroot === undefined && (!newest || !sameTarget(newest.triple, target.triple));
  const failures: ToolError[] = [];
  for (const attempt of attemptsFor(request, newest, isForeign)) {
    try {
      const text = await attempt.run();
      if (attempt.ignoresHost || !isForeign || !hasWrongLibrary(text, target)) return text;
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      failures.push(error);
      if (!isHeaderMissing(error) && !IN_HOST_LIBRARY.test(error.output)) break;
    }
  }
  // A failure inside this machine's C library says less than that the target's is missing.
  const telling = failures.find((failure) => !IN_HOST_LIBRARY.test(failure.output));
  throw diagnosticError(telling ?? failures[0], request, isForeign);
}

/** One way to find the target's headers. */
interface Attempt {
  run(): Promise<string>;
  /** Whether it looks in /usr/include only if the user says so. */
  readonly ignoresHost: boolean;
}

function attemptsFor(request: Request, clang: Clang | undefined, isForeign: boolean): Attempt[] {
  const { target } = request;
  const withFlags = (...extra: string[]): Attempt => {
    const job = { ...request, flags: [...request.flags, ...extra] };
    const run = () => (clang ? preprocessWith(systemCompiler(clang), job) : preprocessBundled(job));
    return { run, ignoresHost: extra.includes("-nostdlibinc") };
  };
  if (!isForeign) return [withFlags()];

  const attempts: Attempt[] = [];
  const isWasi = target.platform.libc === "wasi";
  // Clang knows the folders of glibc for each processor, but not those of musl beside it.
  const folders = clang && !sharesHostLibrary(target) ? ownFolders(target) : [];
  if (folders.length > 0) attempts.push(withFlags("-nostdlibinc", ...folders.flatMap((path) => ["-idirafter", path])));
  // Debian keeps WASI's headers under the target's older name.
  else if (clang && isWasi && existsSync(DEBIAN_WASI)) attempts.push(withFlags("--target=wasm32-wasi"));
  else attempts.push(withFlags());
  // The WebAssembly build brings the C library of WASI with it.
  if (clang && isWasi && isInstalled("@yowasp/clang")) {
    attempts.push({ run: () => preprocessBundled(request), ignoresHost: true });
  }
  // With no C library for the target, Clang's own stdint.h and limits.h still serve, if told not to look for one.
  return [...attempts, withFlags("-ffreestanding"), withFlags("-ffreestanding", "-nostdlibinc")];
}

function isHeaderMissing(failure: ToolError): boolean {
  return failure.output.includes("file not found");
}

function isOneLine(item: unknown): boolean {
  return typeof item === "string" && /^[^\0\n]+$/.test(item);
}

function checkRequest(source: Parameters<typeof preprocess>[0], options: PreprocessOptions): Request {
  if (options?.target === undefined)
    throw new UsageError("preprocess needs a target, as in { target: defaultTarget() }.");
  checkOptions("preprocess", options, OPTIONS);
  const { includeDirs = [], defines = [], compileArgs = [], standard = "c17", sysroot, signal } = options;
  for (const [name, list] of Object.entries({ includeDirs, defines, compileArgs })) {
    if (Array.isArray(list) && list.every(isOneLine)) continue;
    throw new UsageError(`The "${name}" option of preprocess takes an array of one-line strings.`);
  }
  checkDefines(defines);
  checkChoice("C standard", standard, C_STANDARDS);
  if (sysroot !== undefined && !(isOneLine(sysroot) && existsSync(sysroot))) {
    throw new UsageError(`The "sysroot" option of preprocess takes a folder, but ${sysroot} does not exist.`);
  }

  const target = getTarget(options.target);
  if (!target.supportsC) target.refuseC();
  // Clang 17 and earlier know C23 only by its draft's name.
  const language = ["-x", "c-header", `-std=gnu${standard === "c23" ? "2x" : standard.slice(1)}`];
  const flags = ["-E", "-dD", "-w", "-fno-caret-diagnostics", "-fno-color-diagnostics", ...language];
  flags.push(...targetFlags(target), ...defines.map((define) => `-D${define}`));
  if (sysroot !== undefined) flags.push(`--sysroot=${resolve(sysroot)}`);
  flags.push(...compileArgs);
  const common = { target, flags, includeDirs, signal };

  if (typeof source === "string" || ArrayBuffer.isView(source)) {
    const file = options.file ?? "<c>";
    const text = (typeof source === "string" ? source : decodeText(source)).replace(/^\ufeff/, "");
    return { ...common, file, text };
  }
  if (typeof source?.path !== "string") throw new UsageError("preprocess takes C text, or a file as { path }.");
  checkReadable(source.path);
  // Clang hands a file's bare name on to itself, and reads one that starts with "@" as a file of options.
  const text = basename(source.path).startsWith("@") ? readText(source.path)?.replace(/^\ufeff/, "") : undefined;
  return { ...common, file: source.path, text };
}

function checkReadable(path: string): void {
  try {
    accessSync(path, constants.R_OK);
  } catch (error) {
    throw fileError(path, "read", error);
  }
}

async function preprocessWith(compiler: Compiler, request: Request): Promise<string> {
  const { file, text, flags, includeDirs, signal } = request;
  const search = includeDirs.flatMap((folder) => ["-I", asOperand(folder)]);
  const input = text === undefined ? [asOperand(file)] : ["-iquote", asOperand(dirname(file)), TEXT_INPUT];
  const run = async (own: readonly string[]) => {
    const args = [...own, ...search, ...input];
    const job = { action: "preprocess", args, inputs: textInput(request), output: "out.i", signal };
    return decodeText(await compiler.invoke(job));
  };
  const runs = [run(flags), run(listingFlags(flags))];
  await Promise.allSettled(runs);
  return withRestoredMacros(await runs[0], await runs[1]);
}

/** Clang takes "-" and "@" at the start of an argument as an option or a file of options. */
function asOperand(path: string): string {
  return /^[-@]/.test(path) ? `./${path}` : path;
}
