// What `run` takes and gives, in Node and in a browser.
import type { Module } from "../build/module.ts";
import { UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { decodeText } from "../support/text.ts";
import { checkLevel, checkMain, checkModule, checkStrings, findMain } from "./checks.ts";
import type { Plan } from "./compile.ts";
import { ENGINES, type Engine, type Level } from "./compiler.ts";
import { CrashError, type Ending } from "./errors.ts";
import type { Toolchain } from "./host.ts";

/** The options of `run`. */
export interface RunOptions {
  /** By default it is "wasm" for a WebAssembly module, or where there is no Clang, and otherwise "clang". */
  readonly engine?: Engine;
  /** The program's arguments, after its name. */
  readonly args?: readonly string[];
  /** Its standard input. Without this it shares ours, or with `capture` reads nothing. */
  readonly stdin?: string | Uint8Array;
  /** Whether to give back its output, instead of letting it write to ours. */
  readonly capture?: boolean;
  /** The folder that it starts in. */
  readonly cwd?: string;
  /** Changes to the environment that it inherits. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** How hard to optimise. The default is 0. */
  readonly level?: Level;
  /** What to link with: names as for `-l`, or paths. */
  readonly libraries?: readonly string[];
  /** Stops the compiler or the program. `run` then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

/** How a program ended that did not crash. */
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

const RUN_OPTIONS = ["engine", "args", "stdin", "capture", "cwd", "env", "level", "libraries", "signal"];

export function checkRun(module: Module, options: RunOptions): void {
  checkOptions("run", options, RUN_OPTIONS);
  if (options.engine !== undefined) checkChoice("engine", options.engine, ENGINES);
  checkLevel(options.level ?? 0);
  checkStrings("args", options.args);
  checkStrings("libraries", options.libraries);
  const { stdin = "" } = options;
  if (typeof stdin !== "string" && !(stdin instanceof Uint8Array)) {
    throw new UsageError('The option "stdin" takes a string or a Uint8Array.');
  }
  checkModule("run", module);
  checkMain(findMain(module));
  options.signal?.throwIfAborted();
}

/** The build that makes a program to run. */
export function executablePlan(toolchain: Toolchain, { level = 0, libraries = [], signal }: RunOptions): Plan {
  return { toolchain, emit: "exe", name: "main", libraries, level, cpu: undefined, target: undefined, signal };
}

export function resultOf(engine: Engine, ending: Ending): RunResult {
  if (ending.signal !== undefined || ending.trap !== undefined) throw new CrashError(ending);
  const { status, stdout, stderr } = ending;
  return { engine, status, stdout: decodeText(stdout), stderr: decodeText(stderr), stdoutBytes: stdout };
}
