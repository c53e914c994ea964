// `irsmith/run` in a browser: the wasm engine, in the calling thread and with no files. The types are those of Node's.
import type { Module } from "../build/module.ts";
import { UnsupportedError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { getTarget, type Target } from "../target/target.ts";
import { type BuildOptions, checkBuildOptions } from "./build/options.ts";
import { planBuild } from "./build/plan.ts";
import { checkRunsOn } from "./checks.ts";
import { compile } from "./compile.ts";
import type { Engine } from "./compiler.ts";
import type { Host } from "./host.ts";
import type { Jit, JitFunctions } from "./jit/jit.ts";
import { type JitOptions, jitOn } from "./jit/load.ts";
import { type OptimizeOptions, optimizeOn } from "./optimize.ts";
import { checkEngineOptions, checkRun, executablePlan, type RunOptions, type RunResult, resultOf } from "./program.ts";
import { isWasm } from "./triples.ts";
import { BundledCompiler } from "./wasm/bundled-compiler.ts";
import { streams } from "./wasm/console-streams.ts";
import { WASM_TARGET } from "./wasm/flags.ts";
import { inThisThread } from "./wasm/in-this-thread.ts";
import { runHere } from "./wasm/run-here.ts";

export { CrashError, ToolError } from "./errors.ts";

function refuse(what: string): never {
  throw new UnsupportedError(`${what} is not available in a browser, which has only the wasm engine and no files.`);
}

const compiler = new BundledCompiler(inThisThread(() => import("@yowasp/clang")));

const browserHost: Host = {
  toolchain(triple = WASM_TARGET, stage) {
    return isWasm(triple) || stage === "optimize"
      ? { compiler, triple, isNative: false }
      : refuse(`Code for ${triple}`);
  },
  bundledCompiler: () => compiler,
  passRunner: () => refuse('The option "passes"'),
  nativeMachine: () => refuse("The jit engine"),
  locate: (path) => refuse(`The file ${path}`),
  write: (descriptor, bytes) => streams[descriptor].write(bytes),
};

export function defaultTarget(options: { readonly engine?: Engine } = {}): Target {
  checkOptions("defaultTarget", options, ["engine"]);
  const { engine = "wasm" } = options;
  return engine === "wasm" ? getTarget(WASM_TARGET) : refuse(`The ${engine} engine`);
}

export async function run(module: Module, options: RunOptions = {}): Promise<RunResult> {
  checkRun(module, options);
  checkRunsOn(module, defaultTarget({ engine: options.engine }).triple, "wasm");
  for (const name of ["cwd", "env"] as const) if (options[name] !== undefined) refuse(`The option "${name}"`);
  checkEngineOptions("wasm", options);
  const toolchain = browserHost.toolchain(undefined, "link");
  const { bytes: program } = await compile(executablePlan(browserHost, toolchain, module, options));
  options.signal?.throwIfAborted();
  const ending = await runHere(program, { ...options, write: options.capture ? undefined : browserHost.write });
  for (const stream of Object.values(streams)) stream.flush();
  return resultOf("wasm", ending);
}

export async function build(modules: Module | readonly Module[], options: BuildOptions = {}): Promise<Uint8Array> {
  checkBuildOptions("build", options);
  return (await compile(planBuild(browserHost, [modules].flat(), options))).bytes;
}

export function buildCommands(): never {
  return refuse("buildCommands");
}

export function optimize(module: Module, options: OptimizeOptions = {}): Promise<Module> {
  return optimizeOn(browserHost, module, options);
}

export function jit<F = JitFunctions>(module: Module, options: JitOptions = {}): Promise<Jit<F>> {
  return jitOn(browserHost, module, options);
}

export async function preprocess(): Promise<string> {
  return refuse("preprocess");
}
