// Decides whether a module is compiled whole, or as units that run on all cores and are cached one by one.
import type { Module } from "../../build/module.ts";
import { type ModuleUnit, splitModule } from "../../link/split/split.ts";
import { hasLld, namesLinker } from "./link-step.ts";
import { isLinked, type Plan } from "./plan.ts";

/** Instructions in a unit. Starting Clang takes as long as 8,000 at level 0, and as 400 when it optimises. */
const UNIT_SIZES = { unoptimized: 24_576, optimized: 8_192 };

/** Whether ThinLTO can join the units, and give what the whole module would. A plain split loses inlining. */
function canRejoin(plan: Plan): boolean {
  if (plan.lto) return true;
  const { target, compileArgs = [], linkerScript, freestanding, cpu, linker } = plan;
  // With LTO the linker generates the code. It sees no argument of the compiler, nor what a script alone keeps alive.
  const dependsOnCompiler = compileArgs.length > 0 || cpu === "native" || linkerScript !== undefined || freestanding;
  // Xcode's linker is the one to use on a Mac, and it is not known to read this Clang's bitcode.
  const usesLld = linker === "lld" || (!namesLinker(plan) && target.objectFormat !== "macho");
  return !dependsOnCompiler && usesLld && hasLld(plan);
}

/** The units of a module, or undefined if it is to stay whole. `index` is its place among the inputs. */
export function unitsOf(plan: Plan, module: Module, index: number): ModuleUnit[] | undefined {
  const { emit, toolchain, target, level } = plan;
  const isOptimized = String(level) !== "0";
  const { unitSize = isOptimized ? UNIT_SIZES.optimized : UNIT_SIZES.unoptimized } = plan;
  // Internal symbols that units share stay private only in a linked file.
  if (!isLinked(emit) || toolchain.compiler.installation === undefined || unitSize === Infinity) return undefined;
  // These back ends take flags that depend on the whole module.
  if (target.family === "bpf" || target.arch === "arm64ec" || (target.family === "wasm" && isOptimized))
    return undefined;
  const units = splitModule(module, { unitSize, id: String(index) });
  return units.length > 1 && (!isOptimized || canRejoin(plan)) ? units : undefined;
}
