// The functions of `irsmith/run` as they are in Node. browser.ts has their counterparts.
import type { Module } from "../build/module.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { findTarget, getTarget, type Target } from "../target/target.ts";
import { BUILD_OPTIONS, type BuildOptions, compile, planBuild } from "./compile.ts";
import { ENGINES, type Engine } from "./compiler.ts";
import { ToolError } from "./errors.ts";
import type { Jit, JitFunctions } from "./jit/jit.ts";
import { type JitOptions, jitOn } from "./jit/load.ts";
import { findClang, noClang } from "./native/find-clang.ts";
import { nodeHost } from "./node-host.ts";
import { type OptimizeOptions, optimizeOn } from "./optimize.ts";
import { writeWholeFile } from "./output-file.ts";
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

/**
 * Verifies and compiles modules, several at a time, and links them. It gives the result's bytes, and writes them to
 * `output` if that is given.
 *
 * @example
 * await build([main, runtime], { output: "demo", level: 2 });
 * const wasm = await build(module, { target: "wasm32-wasip1" });
 */
export async function build(modules: Module | readonly Module[], options: BuildOptions = {}): Promise<Uint8Array> {
  checkOptions("build", options, BUILD_OPTIONS);
  const { output } = options;
  if (output !== undefined && typeof output !== "string") throw new UsageError('The option "output" takes a path.');
  const list = [modules].flat();
  const plan = planBuild(nodeHost, list, options);
  const bytes = await compile(nodeHost, list, plan);
  if (output !== undefined)
    writeWholeFile(output, bytes, { executable: plan.emit === "exe" || plan.emit === "shared" });
  return bytes;
}

/**
 * Runs LLVM's optimiser and gives the result as a new module, to read or edit. The original does not change.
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
