import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { decodeText } from "../support/text.ts";
import { getTarget, type Target } from "../target/target.ts";
import type { Compiler } from "./compiler.ts";
import { ToolError } from "./errors.ts";
import { findClang, noClang } from "./native/find-clang.ts";
import { systemCompiler } from "./native/system-compiler.ts";
import { preprocessBundled } from "./preprocess/bundled.ts";
import { diagnosticError } from "./preprocess/diagnostics.ts";
import { type Request, TEXT_INPUT, targetFlags, textInput } from "./preprocess/request.ts";
import { fileError } from "./system-error.ts";
import { sameTarget } from "./triples.ts";
import { NO_BUNDLED_CLANG } from "./wasm/bundled-compiler.ts";
import { isInstalled } from "./wasm/compiler-process.ts";

const DEBIAN_WASI = "/usr/include/wasm32-wasi";
const IN_HOST_LIBRARY = /^\/usr\/include\/.*error:/m;

/** How to preprocess. */
export interface PreprocessOptions {
  /** The target whose predefined macros and system headers apply. Parse or import the result for the same one. */
  readonly target: string | Target;
  /** Folders to search for headers, as `-I` names them. */
  readonly includeDirs?: readonly string[];
  /** Macros as `-D` takes them: "NAME" or "NAME=VALUE". */
  readonly defines?: readonly string[];
  /** The C standard, with GNU extensions. The default is "c17". */
  readonly standard?: "c17" | "c23";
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
  const hasBundled = isInstalled("@yowasp/clang");
  if (!newest && !hasBundled) throw new ToolError(`${noClang()}\n${NO_BUNDLED_CLANG}`);

  const run = (...extra: string[]) => {
    const job = { ...request, flags: [...request.flags, ...extra] };
    return newest ? preprocessWith(systemCompiler(newest), job) : preprocessBundled(job);
  };
  const isForeign = !newest || !sameTarget(newest.triple, target.triple);
  // Debian keeps WASI's headers under the target's older name.
  const attempts = [
    () => (newest && target.os === "wasi" && existsSync(DEBIAN_WASI) ? run("--target=wasm32-wasi") : run()),
  ];
  // The WebAssembly build brings the C library of WASI with it.
  if (newest && hasBundled && target.os === "wasi") attempts.push(() => preprocessBundled(request));
  // With no C library for the target, Clang's own stdint.h and limits.h still serve, if told not to look for one.
  if (isForeign)
    attempts.push(
      () => run("-ffreestanding"),
      () => run("-ffreestanding", "-nostdlibinc"),
    );

  const failures: ToolError[] = [];
  for (const attempt of attempts) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      failures.push(error);
      if (!isHeaderMissing(error)) break;
    }
  }
  // A failure inside this machine's C library says less than that the target's is missing.
  const telling = failures.find((failure) => !isHeaderMissing(failure) || !IN_HOST_LIBRARY.test(failure.output));
  throw diagnosticError(telling ?? failures[0], request, isForeign);
}

function isHeaderMissing(failure: ToolError): boolean {
  return failure.output.includes("file not found");
}

function checkRequest(source: Parameters<typeof preprocess>[0], options: PreprocessOptions): Request {
  if (options?.target === undefined)
    throw new UsageError("preprocess needs a target, as in { target: defaultTarget() }.");
  checkOptions("preprocess", options, ["target", "includeDirs", "defines", "standard", "file", "signal"]);
  const { includeDirs = [], defines = [], standard = "c17", signal } = options;
  for (const [name, list] of Object.entries({ includeDirs, defines })) {
    const isValid = Array.isArray(list) && list.every((item) => typeof item === "string" && /^[^\0\n]+$/.test(item));
    if (!isValid) throw new UsageError(`The "${name}" option of preprocess takes an array of one-line strings.`);
  }
  checkChoice("C standard", standard, ["c17", "c23"]);

  const target = getTarget(options.target);
  const language = ["-x", "c-header", standard === "c23" ? "-std=gnu2x" : "-std=gnu17"];
  const flags = ["-E", "-dD", "-w", "-fno-caret-diagnostics", "-fno-color-diagnostics", ...language];
  flags.push(...targetFlags(target), ...defines.map((define) => `-D${define}`));
  const common = { target, flags, includeDirs, signal };

  if (typeof source === "string" || source instanceof Uint8Array) {
    const file = options.file ?? "<c>";
    const text = (typeof source === "string" ? source : decodeText(source)).replace(/^\ufeff/, "");
    return { ...common, file, text };
  }
  if (typeof source?.path !== "string") throw new UsageError("preprocess takes C text, or a file as { path }.");
  checkReadable(source.path);
  return { ...common, file: source.path, text: undefined };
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
  const args = [...flags, ...search, ...input];
  return decodeText(
    await compiler.invoke({ action: "preprocess", args, inputs: textInput(request), output: "out.i", signal }),
  );
}

/** Clang takes "-" and "@" at the start of an argument as an option or a file of options. */
function asOperand(path: string): string {
  return /^[-@]/.test(path) ? `./${path}` : path;
}
