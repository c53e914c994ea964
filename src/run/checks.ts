// What is checked before LLVM sees a module, because LLVM would crash on it or say something obscure.
import { Module } from "../build/module.ts";
import { describeArgument } from "../ir/arguments.ts";
import type { IRFunction } from "../ir/function.ts";
import { i32, ptr } from "../ir/types.ts";
import { hasUses } from "../ir/uses.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkChoice } from "../support/options.ts";
import { assertValid } from "../verify/verify.ts";
import { LEVELS, type Level } from "./compiler.ts";
import { sameTarget } from "./triples.ts";

/** Clang gives `main` one of the last two names on WebAssembly. */
const MAIN_NAMES = ["main", "__main_argc_argv", "__main_void"];
const MAIN_PARAMS = [i32, ptr, ptr];

export function checkModule(operation: string, module: Module): void {
  if (!(module instanceof Module))
    throw new UsageError(`${operation} takes a Module, not ${describeArgument(module)}.`);
  assertValid(module);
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
  if (module.triple === "" || sameTarget(module.triple, triple)) return;
  throw new UsageError(
    `The module is for ${module.triple}, but the ${engine} engine runs ${triple}. ` +
      `Make the module for that target, or use build to compile it for its own.`,
  );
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
export function refuseNest(module: Module): void {
  const hasNest = (fn: IRFunction): boolean => fn.attributes.params.some((set) => set.has("nest"));
  const nested = module.functions.find((fn) => hasNest(fn) && (!fn.isDeclaration || hasUses(fn)));
  if (nested === undefined) return;
  throw new UnsupportedError(
    `"${nested.name}" has a nest parameter, which WebAssembly lacks. ` +
      "The fold-trampolines pass drops it from an internal function whose calls are all direct.",
  );
}
