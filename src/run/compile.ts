// Compiles modules and links them, with whichever compiler a host provides.

import type { Module } from "../build/module.ts";
import { UsageError } from "../support/errors.ts";
import { assertCompilable } from "../verify/verify.ts";
import { explainMissingLibrary } from "./build/c-library.ts";
import { modulesOf } from "./build/inputs.ts";
import type { Plan } from "./build/plan.ts";
import { recipeFor } from "./build/recipe.ts";
import type { Product } from "./compiler.ts";
import { sameTarget } from "./triples.ts";
import { WASM_TARGET } from "./wasm/flags.ts";

/**
 * Carries a plan out. It has read all that it needs of the modules by the time that it returns. A module is not
 * verified before the work starts, so after a failure the verifier gets the chance to explain it.
 */
export async function compile(plan: Plan): Promise<Product> {
  plan.signal?.throwIfAborted();
  try {
    return await plan.toolchain.compiler.build(recipeFor(plan), plan);
  } catch (error) {
    if (!plan.signal?.aborted) for (const module of modulesOf(plan.inputs)) assertCompilable(module);
    throw explainMissingLibrary(plan, error);
  }
}

/** The one triple that the modules and the option agree on, if any names one. */
export function commonTriple(
  modules: readonly Pick<Module, "name" | "triple">[],
  wanted: string | undefined,
): string | undefined {
  const named = modules.filter((module) => module.triple !== "");
  const triple = wanted ?? named[0]?.triple;
  const other = named.find((module) => !sameTarget(module.triple, triple));
  if (other) {
    throw new UsageError(
      `The module "${other.name}" is for ${other.triple}, so it cannot be compiled for ${triple}: ` +
        "its sizes and C calls are already fixed for its own target.",
    );
  }
  // The C library is filed under one spelling of WASI.
  if (triple !== undefined && sameTarget(triple, WASM_TARGET)) return WASM_TARGET;
  // A module's own spelling may carry a version of the operating system.
  return named[0]?.triple ?? triple;
}
