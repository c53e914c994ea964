// What `run` takes and gives, in Node and in a browser.
import type { Module } from "../build/module.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { decodeText } from "../support/text.ts";
import { checkToolOptions, TOOL_OPTIONS, type ToolOptions } from "./build/options.ts";
import { type Plan, planBuild } from "./build/plan.ts";
import { checkIsModule, checkMain, checkStrings, findMain } from "./checks.ts";
import { ENGINES, type Engine } from "./compiler.ts";
import { CrashError, type Ending } from "./errors.ts";
import type { Host, Toolchain } from "./host.ts";
import { toLinker } from "./link.ts";

/** The options of `run`. */
export interface RunOptions extends ToolOptions {
  /**
   * The engine to use. By default it is "wasm" for a WebAssembly module, or where there is no Clang, and otherwise
   * "clang".
   */
  readonly engine?: Engine;
  /** The program's arguments, after its name. */
  readonly args?: readonly string[];
  /** Its standard input. By default it inherits this process's, or is empty if `capture` is set. */
  readonly stdin?: string | Uint8Array;
  /** Whether to capture and return its output, instead of letting it write to this process's stdout and stderr. */
  readonly capture?: boolean;
  /** Its working directory. */
  readonly cwd?: string;
  /** Changes to the environment that it inherits. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

/** The result of a program that exited without crashing. */
export interface RunResult {
  /** The engine that ran it. */
  readonly engine: Engine;
  /** Its exit status. */
  readonly status: number;
  /** Its standard output, if captured. */
  readonly stdout: string;
  /** Its standard error, if captured. */
  readonly stderr: string;
  /** The bytes of `stdout`. */
  readonly stdoutBytes: Uint8Array;
}

const RUN_OPTIONS = ["engine", "args", "stdin", "capture", "cwd", "env", ...TOOL_OPTIONS];
/** The options that only an installed Clang can honour. */
const CLANG_OPTIONS = ["libraryDirs", "frameworks", "compileArgs", "linkArgs", "sanitize"] as const;

export function checkRun(module: Module, options: RunOptions): void {
  checkOptions("run", options, RUN_OPTIONS);
  if (options.engine !== undefined) checkChoice("engine", options.engine, ENGINES);
  checkToolOptions(options);
  checkStrings("args", options.args);
  const { stdin = "" } = options;
  if (typeof stdin !== "string" && !ArrayBuffer.isView(stdin)) {
    throw new UsageError('The option "stdin" takes a string or a Uint8Array.');
  }
  checkIsModule("run", module);
  checkMain(findMain(module));
  options.signal?.throwIfAborted();
}

export function checkEngineOptions(engine: Engine, options: RunOptions): void {
  const name = CLANG_OPTIONS.find((option) => (options[option]?.length ?? 0) > 0);
  if (name !== undefined && engine !== "clang") {
    throw new UnsupportedError(`The option "${name}" needs the clang engine, but the engine is ${engine}.`);
  }
}

/** The build that makes a program to run. */
export function executablePlan(host: Host, toolchain: Toolchain, module: Module, options: RunOptions): Plan {
  const { level, libraries, libraryDirs = [], frameworks, compileArgs, sanitize, signal } = options;
  // The program has to find its shared libraries again when it starts.
  const searchPaths = toolchain.hostTarget?.platform.hasDllStorage ? [] : libraryDirs;
  const linkArgs = [
    ...searchPaths.flatMap((folder) => toLinker("-rpath", host.locate(folder).path)),
    ...(options.linkArgs ?? []),
  ];
  const build = { output: "main", level, libraries, libraryDirs, frameworks, compileArgs, linkArgs, sanitize, signal };
  return planBuild(host, [module], build, toolchain);
}

export function resultOf(engine: Engine, ending: Ending): RunResult {
  if (ending.signal !== undefined || ending.trap !== undefined) throw new CrashError(ending);
  const { status, stdout, stderr } = ending;
  return { engine, status, stdout: decodeText(stdout), stderr: decodeText(stderr), stdoutBytes: stdout };
}
