// What is checked before LLVM sees a module, because LLVM would crash on it or say something obscure.
import { checkStatepoints } from "../build/garbage-collection.ts";
import { Module } from "../build/module.ts";
import { describeArgument } from "../ir/arguments.ts";
import type { IRFunction } from "../ir/function.ts";
import { bfloat, i32, ptr, scalarOf } from "../ir/types.ts";
import { hasUses } from "../ir/uses.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkChoice } from "../support/options.ts";
import { getTarget, type Target } from "../target/target.ts";
import { assertCompilable } from "../verify/verify.ts";
import { LEVELS, type Level } from "./compiler.ts";
import { sameTarget } from "./triples.ts";

/** Clang gives `main` one of the last two names on WebAssembly. */
const MAIN_NAMES = ["main", "__main_argc_argv", "__main_void"];
const MAIN_PARAMS = [i32, ptr, ptr];

export function checkIsModule(operation: string, module: Module): void {
  if (!(module instanceof Module))
    throw new UsageError(`${operation} takes a Module, not ${describeArgument(module)}.`);
}

export function checkModule(operation: string, module: Module): void {
  checkIsModule(operation, module);
  assertCompilable(module);
}

export function checkLevel(level: Level): Level {
  checkChoice("optimisation level", String(level), LEVELS);
  return level;
}

export function checkStrings(option: string, values: readonly string[] = []): readonly string[] {
  if (Array.isArray(values) && values.every((value) => typeof value === "string" && !value.includes("\0")))
    return values;
  throw new UsageError(`The option "${option}" takes an array of strings, with no NUL in them.`);
}

/** The function at which a program starts, if the module defines it. */
export function findMain(module: Module): IRFunction | undefined {
  return MAIN_NAMES.map((name) => module.getFunction(name)).find((main) => main && !main.isDeclaration);
}

export function checkMain(main: IRFunction | undefined): asserts main {
  if (!main) throw new UsageError('There is no function "main" to run. Define one that returns i32.');
  if (main.isLocal) throw new UsageError(`"main" has ${main.linkage} linkage, so the C library cannot call it.`);
  const { returns, params } = main.functionType;
  if (returns !== i32 || params.some((type, index) => type !== MAIN_PARAMS[index])) {
    throw new UsageError(
      `"main" has the type ${main.functionType}. It must be i32 (), i32 (i32, ptr) or i32 (i32, ptr, ptr).`,
    );
  }
}

/** Refuses a module that was lowered for a machine other than the one that is to run it. */
export function checkRunsOn(module: Module, triple: string, engine: string): void {
  if (module.triple !== "" && !sameTarget(module.triple, triple)) {
    throw new UsageError(
      `The module is for ${module.triple}, but the ${engine} engine runs ${triple}. ` +
        `Make the module for that target, or use build to compile it for its own.`,
    );
  }
  const target = getTarget(triple);
  const unwinding = target.family === "wasm" ? functionThatUnwinds(module) : undefined;
  if (unwinding) {
    // These have a remedy, so they are told first.
    refuseTrampolines(module, "on WebAssembly");
    refuseNest(module);
    throw new UnsupportedError(
      `"${unwinding.name}" handles exceptions, which the wasm engine cannot do: its C library has no unwinder.` +
        (module.triple === ""
          ? ` If that comes from b.defer or a generator, give the module the target ${target}, where they need no unwinding.`
          : ""),
    );
  }
  checkCompilesFor(module, target);
}

/** Refuses what a target's back end would crash on, or would drop without a word. */
export function checkCompilesFor(module: Module, target: Target): void {
  checkStatepoints(module);
  if (target.family !== "wasm") return;
  refuseTrampolines(module, "on WebAssembly");
  refuseNest(module);
  checkWasmExceptions(module, target);
  const computing = module.functions.find(computesWithBfloat);
  if (computing)
    throw new UnsupportedError(`"${computing.name}" computes with bfloat, which WebAssembly's back end cannot do.`);
}

/** Whether a function converts or computes a `bfloat`. Loading, storing and passing one takes no help. */
export function computesWithBfloat(fn: IRFunction): boolean {
  if (!fn.mayComputeFloats) return false;
  for (let block = fn.entry; block; block = block.next) {
    for (let each = block.first; each; each = each.next) {
      if (!each.info.computesFloats) continue;
      if (scalarOf(each.type) === bfloat || scalarOf(each.operand(0).type) === bfloat) return true;
    }
  }
  return false;
}

function unwinds(fn: IRFunction): boolean {
  return fn.personality !== undefined && fn.blocks.some((block) => block.terminator?.opcode === "invoke");
}

/** A function that catches exceptions or cleans up after them. */
export function functionThatUnwinds(module: Module): IRFunction | undefined {
  return module.functions.find(unwinds);
}

/** Unless it has WebAssembly's own exceptions, the back end turns each `invoke` into a plain call. */
function checkWasmExceptions(module: Module, target: Target): void {
  const { personality } = target.platform;
  for (const fn of module.functions.filter(unwinds)) {
    const features = String(fn.attributes.function.get("target-features"));
    const hasFeature = target.hasFeature("exception-handling") || features.includes("+exception-handling");
    const hasLandingPad = fn.blocks.some((block) => block.firstNonPhi?.opcode === "landingpad");
    if (hasFeature && !hasLandingPad && fn.personality === module.getGlobal(personality)) continue;
    throw new UnsupportedError(
      `"${fn.name}" handles exceptions. On WebAssembly that needs the feature "+exception-handling", the personality ` +
        `${personality}, and catchswitch or cleanuppad in place of landingpad. From Clang, use -fwasm-exceptions.`,
    );
  }
}

export function usesTrampolines(module: Module): boolean {
  const intrinsic = module.getFunction("llvm.init.trampoline");
  return intrinsic !== undefined && hasUses(intrinsic);
}

/** `place` reads on from "cannot run", as in "on WebAssembly". */
export function refuseTrampolines(module: Module, place: string): void {
  if (!usesTrampolines(module)) return;
  throw new UnsupportedError(
    `The module calls llvm.init.trampoline, which puts code on the stack, and such code cannot run ${place}. ` +
      "The fold-trampolines pass removes those whose calls it can see. The rest run only on the clang engine, on Linux.",
  );
}

/** WebAssembly's back end has no register for a `nest` argument. */
function refuseNest(module: Module): void {
  const hasNest = (fn: IRFunction): boolean => fn.attributes.params.some((set) => set.has("nest"));
  const nested = module.functions.find((fn) => hasNest(fn) && (!fn.isDeclaration || hasUses(fn)));
  if (nested === undefined) return;
  throw new UnsupportedError(
    `"${nested.name}" has a nest parameter, which WebAssembly lacks. ` +
      "The fold-trampolines pass drops it from an internal function whose calls are all direct.",
  );
}
