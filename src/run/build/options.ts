// The options of `build`, and their checks.
import type { Module } from "../../build/module.ts";
import { describeArgument } from "../../ir/arguments.ts";
import { UsageError } from "../../support/errors.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import type { Target } from "../../target/target.ts";
import { checkLevel, checkStrings } from "../checks.ts";
import { checkCpu } from "../compile-flags.ts";
import { type Emit, type Level, SANITIZERS, type Sanitizer } from "../compiler.ts";

/** A module, or the path of a file: IR text or bitcode, a C, C++ or assembly source, an object or a library. */
export type BuildInput = Module | string;

/** How far a build has got. */
export interface BuildProgress {
  /** What has just started, such as "compiling demo" or "linking". */
  readonly step: string;
  /** How many steps have finished. */
  readonly done: number;
  /** How many steps there are. */
  readonly total: number;
}

/** The options that `build` and `run` share, which say how to compile and link. */
export interface ToolOptions {
  /** The optimisation level. The default is 0. */
  readonly level?: Level;
  /** What to link with: names as for `-l`, or paths of libraries and object files. */
  readonly libraries?: readonly string[];
  /** Folders in which to look for `libraries`, as for `-L`. */
  readonly libraryDirs?: readonly string[];
  /** Apple's frameworks to link with, such as "CoreFoundation". */
  readonly frameworks?: readonly string[];
  /** More arguments for Clang when it compiles, such as "-ffunction-sections". */
  readonly compileArgs?: readonly string[];
  /** More arguments for Clang when it links, such as "-static" or "-Wl,--gc-sections". */
  readonly linkArgs?: readonly string[];
  /** Instruments every function with AddressSanitizer or ThreadSanitizer, and links its runtime. */
  readonly sanitize?: Sanitizer;
  /** Stops the work. The promise then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

/** The options of `build`. */
export interface BuildOptions extends ToolOptions {
  /** The output file. A regular file is replaced atomically. In a browser it only sets the name. */
  readonly output?: string;
  /** What to make. By default the extension of `output` decides, and otherwise it is "exe". */
  readonly emit?: Emit;
  /** The target, for modules that name none. By default it is this machine, or WebAssembly for a ".wasm" output. */
  readonly target?: string | Target;
  /** LLVM's name for the CPU, or "native". */
  readonly cpu?: string;
  /** The folder that holds the target's headers and libraries, as for `--sysroot`. */
  readonly sysroot?: string;
  /** The linker: a name as for `-fuse-ld`, such as "lld" or "mold", or a path. */
  readonly linker?: string;
  /** The path of a linker script. */
  readonly linkerScript?: string;
  /** Links no C library or start-up code, and needs no `main`. It is the default on bare metal with no `sysroot`. */
  readonly freestanding?: boolean;
  /** Optimises across all modules and sources when linking, with ThinLTO. */
  readonly lto?: boolean;
  /** About how many instructions go in each unit that a large module is split into. `Infinity` keeps it whole. */
  readonly unitSize?: number;
  /** Called as each step starts. */
  readonly onProgress?: (progress: BuildProgress) => void;
  /** Called with whatever a tool printed although it succeeded, such as a linker's warnings. */
  readonly onWarning?: (text: string) => void;
}

const LISTS = ["libraries", "libraryDirs", "frameworks", "compileArgs", "linkArgs"] as const;
const TYPES = {
  output: "string",
  sysroot: "string",
  linker: "string",
  linkerScript: "string",
  freestanding: "boolean",
  lto: "boolean",
  unitSize: "number",
  onProgress: "function",
  onWarning: "function",
} as const;

export const TOOL_OPTIONS = ["level", ...LISTS, "sanitize", "signal"] as const;

export function checkToolOptions(options: ToolOptions): void {
  checkLevel(options.level ?? 0);
  for (const name of LISTS) {
    // Clang would take the argument after a bare -l or -L for its value.
    if (checkStrings(name, options[name]).includes(""))
      throw new UsageError(`The option "${name}" has an empty string.`);
  }
  if (options.sanitize !== undefined) checkChoice("sanitizer", options.sanitize, SANITIZERS);
}

export function checkBuildOptions(operation: string, options: BuildOptions): void {
  checkOptions(operation, options, [...TOOL_OPTIONS, "emit", "target", "cpu", ...Object.keys(TYPES)]);
  checkToolOptions(options);
  checkCpu(options.cpu);
  for (const [name, type] of Object.entries(TYPES)) {
    const value = options[name as keyof typeof TYPES];
    const isValid = typeof value === type && value !== "" && !(typeof value === "string" && value.includes("\0"));
    if (value !== undefined && !isValid) {
      throw new UsageError(`The option "${name}" takes a ${type}, not ${describeArgument(value)}.`);
    }
  }
  const { unitSize = 1 } = options;
  if (!(unitSize >= 1)) throw new UsageError(`The option "unitSize" must be at least 1, not ${unitSize}.`);
}
