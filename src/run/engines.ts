// Runs a module's `main` in a process of its own, on each engine.
import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import type { Module } from "../build/module.ts";
import { UsageError } from "../support/errors.ts";
import { writeProduct } from "./build/write-product.ts";
import { checkRunsOn, refuseTrampolines } from "./checks.ts";
import { childCommand } from "./children/command.ts";
import type { ChildName } from "./children/sources.ts";
import { withTemporaryFolder } from "./cleanup.ts";
import { compile } from "./compile.ts";
import { type Engine, isLibraryPath } from "./compiler.ts";
import { type Ending, ToolError, trapped } from "./errors.ts";
import { runOnJit } from "./jit/run-main.ts";
import { findClang, noClang } from "./native/find-clang.ts";
import { nodeHost } from "./node-host.ts";
import { writeInPlace } from "./output-file.ts";
import { runProcess } from "./process.ts";
import { checkEngineOptions, checkRun, executablePlan, type RunOptions, type RunResult, resultOf } from "./program.ts";
import { isWasm } from "./triples.ts";
import { NO_BUNDLED_CLANG } from "./wasm/bundled-compiler.ts";
import { isInstalled } from "./wasm/compiler-process.ts";
import { WASM_TARGET } from "./wasm/flags.ts";
import { ENTER_CURRENT_FOLDER } from "./wasm/start-up.ts";

function runChild(name: ChildName, args: readonly string[], options: RunOptions, folder: string): Promise<Ending> {
  const command = childCommand(name, folder);
  const env = { ...options.env, ...command.env };
  return runProcess(process.execPath, [...command.args, ...args], { ...options, env });
}

/** Windows has no search path in the program, and looks for DLLs on the PATH. */
function environmentFor({ env, libraries = [], libraryDirs = [] }: RunOptions): RunOptions["env"] {
  const folders = [...libraries.filter(isLibraryPath).map(dirname), ...libraryDirs].map((folder) => resolve(folder));
  if (process.platform !== "win32" || folders.length === 0) return env;
  return { ...env, PATH: [...folders, env?.PATH ?? process.env.PATH].join(delimiter) };
}

async function runWithClang(module: Module, options: RunOptions, folder: string): Promise<Ending> {
  const { clang } = findClang();
  if (!clang) {
    const advice = module.triple === "" ? "" : " A module made for defaultTarget() runs without one, on WebAssembly.";
    throw new ToolError(noClang() + advice);
  }
  checkRunsOn(module, clang.triple, "clang");
  if (process.platform !== "linux") refuseTrampolines(module, "on this system");
  const program = join(folder, process.platform === "win32" ? "main.exe" : "main");
  const plan = executablePlan(nodeHost, nodeHost.toolchain(module.triple || undefined, "link"), module, options);
  writeProduct(program, await compile({ ...plan, name: basename(program) }), { executable: true });
  return runProcess(program, options.args ?? [], { ...options, env: environmentFor(options) });
}

async function runOnWasm(module: Module, options: RunOptions, folder: string): Promise<Ending> {
  checkRunsOn(module, WASM_TARGET, "wasm");
  // The WebAssembly build comes first, so that a program meets the same C library on every machine.
  const toolchain = isInstalled("@yowasp/clang")
    ? { compiler: nodeHost.bundledCompiler(), triple: WASM_TARGET, isNative: false }
    : nodeHost.toolchain(WASM_TARGET, "link");
  const plan = { ...executablePlan(nodeHost, toolchain, module, options), startUp: ENTER_CURRENT_FOLDER };
  const [program, trapFile] = [join(folder, "main.wasm"), join(folder, "trap")];
  writeInPlace(program, (await compile(plan)).bytes);
  const ending = await runChild("wasi-main", [program, trapFile, ...(options.args ?? [])], options, folder);
  return existsSync(trapFile) ? trapped(readFileSync(trapFile, "utf8"), ending) : ending;
}

function runInJitProcess(module: Module, options: RunOptions, folder: string): Promise<Ending> {
  return runOnJit(module, options, folder, (request) => runChild("jit-main", [request], options, folder));
}

const RUNNERS = { clang: runWithClang, wasm: runOnWasm, jit: runInJitProcess };

/** The engine that `run` uses for a module when none is asked for. */
export function defaultEngine(module: Module): Engine {
  if (module.triple !== "") return isWasm(module.triple) ? "wasm" : "clang";
  if (findClang().clang) return "clang";
  if (isInstalled("@yowasp/clang")) return "wasm";
  throw new ToolError(`${noClang()}\n${NO_BUNDLED_CLANG}`);
}

/**
 * Verifies a module, compiles it, and runs its `main` in a process of its own. A crash or trap rejects with a
 * `CrashError`; any exit status resolves.
 *
 * @example
 * const { status, stdout } = await run(module, { args: ["3"], capture: true });
 */
export async function run(module: Module, options: RunOptions = {}): Promise<RunResult> {
  checkRun(module, options);
  if (options.cwd !== undefined && !statSync(options.cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`The option "cwd" is "${options.cwd}", which is not a folder.`);
  }
  const engine = options.engine ?? defaultEngine(module);
  checkEngineOptions(engine, options);
  return resultOf(engine, await withTemporaryFolder((folder) => RUNNERS[engine](module, options, folder)));
}
