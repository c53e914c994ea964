// The functions of `irsmith/run` as they are in Node. browser.ts has their counterparts.
import { resolve } from "node:path";
import type { Module } from "../build/module.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { findTarget, getTarget, type Target } from "../target/target.ts";
import { type BuildCommand, commandsOf } from "./build/commands.ts";
import { type BuildInput, type BuildOptions, checkBuildOptions } from "./build/options.ts";
import { isLinked, planBuild } from "./build/plan.ts";
import { writeProduct } from "./build/write-product.ts";
import { afterCleanUp } from "./cleanup.ts";
import { compile } from "./compile.ts";
import { ENGINES, type Engine, isLibraryPath } from "./compiler.ts";
import { ToolError } from "./errors.ts";
import type { Jit, JitFunctions } from "./jit/jit.ts";
import { type JitOptions, jitOn } from "./jit/load.ts";
import { findClang, noClang } from "./native/find-clang.ts";
import { nodeHost } from "./node-host.ts";
import { type OptimizeOptions, optimizeOn } from "./optimize.ts";
import { checkOutput, makeFolder } from "./output-file.ts";
import { WASM_TARGET } from "./wasm/flags.ts";

/**
 * The target of the programs that an engine runs. With no engine it is this machine if a Clang here can link, and
 * otherwise WebAssembly, so a module made for it runs wherever irsmith is installed.
 *
 * @example
 * const module = new Module("demo", { target: defaultTarget() });
 */
export function defaultTarget(options: { readonly engine?: Engine } = {}): Target {
  checkOptions("defaultTarget", options, ["engine"]);
  const engine = options.engine && checkChoice("engine", options.engine, ENGINES);
  if (engine === "jit") return nodeHost.nativeMachine().target;
  if (engine === "wasm") return getTarget(WASM_TARGET);
  const { clang } = findClang();
  const native = clang && findTarget(clang.triple);
  if (native || engine === undefined) return native ?? getTarget(WASM_TARGET);
  throw clang ? new UnsupportedError(`irsmith cannot call C on ${clang.triple}.`) : new ToolError(noClang());
}

/** Checks a build's arguments and plans it. Also gives the paths of the files that it reads. */
function planFor(operation: string, inputs: BuildInput | readonly BuildInput[], options: BuildOptions) {
  checkBuildOptions(operation, options);
  const { output, libraries = [], linkerScript = [] } = options;
  const list = [inputs].flat();
  const paths = [
    ...list.filter((input) => typeof input === "string"),
    ...libraries.filter(isLibraryPath),
    linkerScript,
  ].flat();
  if (output !== undefined) checkOutput(output, paths);
  return { plan: planBuild(nodeHost, list, options), paths };
}

/**
 * Verifies and compiles modules and files, on all cores, and links them. It returns the bytes of the result, and writes
 * them to `output` if that is given, with any import library, .pdb or .dSYM beside it.
 *
 * @example
 * await build([app, "runtime.c"], { output: "demo", level: 2 });
 * const wasm = await build(module, { target: "wasm32-wasip1" });
 */
export async function build(
  inputs: BuildInput | readonly BuildInput[],
  options: BuildOptions = {},
): Promise<Uint8Array> {
  const { plan, paths } = planFor("build", inputs, options);
  // The current folder may change while the tools run.
  const folder = process.cwd();
  const product = await compile(plan);
  if (plan.output !== undefined) {
    const output = folder === process.cwd() ? plan.output : resolve(folder, plan.output);
    try {
      writeProduct(output, product, { executable: isLinked(plan.emit), inputs: paths });
    } finally {
      await afterCleanUp();
    }
  }
  return product.bytes;
}

/**
 * Returns the commands that `build` would run, for a build system such as Ninja or Bazel to run instead. It writes the
 * IR that they read into `folder`, where they also put their objects, and leaves a file alone if it has not changed.
 *
 * @example
 * for (const { command, args } of buildCommands(module, "obj", { output: "demo" })) console.log(command, ...args);
 */
export function buildCommands(
  inputs: BuildInput | readonly BuildInput[],
  folder: string,
  options: BuildOptions & { readonly output: string },
): BuildCommand[] {
  if (typeof folder !== "string" || folder === "" || options?.output === undefined) {
    throw new UsageError('buildCommands takes the inputs, a folder for its files, and options with an "output".');
  }
  makeFolder(folder);
  const { plan, paths } = planFor("buildCommands", inputs, options);
  return commandsOf(plan, { folder, output: options.output, userFiles: paths });
}

/**
 * Runs LLVM's optimiser and returns the result as a new module, to read or edit. The original does not change.
 *
 * @example
 * console.log((await optimize(module, { level: 3 })).toString());
 */
export function optimize(module: Module, options: OptimizeOptions = {}): Promise<Module> {
  return optimizeOn(nodeHost, module, options);
}

/**
 * Verifies a module and compiles it into this process, where its functions become JavaScript functions.
 *
 * @example
 * const compiled = await jit(module, { imports: { report: (n: number) => console.log(n) } });
 * compiled.functions.fib(30);
 * compiled.dispose();
 */
export function jit<F = JitFunctions>(module: Module, options: JitOptions = {}): Promise<Jit<F>> {
  return jitOn(nodeHost, module, options);
}
