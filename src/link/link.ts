import { describeArgument } from "../ir/arguments.ts";
import { CompoundConstant } from "../ir/constants.ts";
import { GlobalObject, type GlobalValue } from "../ir/globals.ts";
import { IRModule } from "../ir/module.ts";
import { UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { Merger } from "./merger.ts";
import { planLink } from "./plan.ts";
import { Survey } from "./survey.ts";

/** Options of {@link link}. */
export interface LinkOptions {
  /** Links only the definitions that the destination declares, and their dependencies. */
  onlyNeeded?: boolean;
  /** Gives the linked definitions internal linkage, so that LLVM may inline and drop them. */
  internalize?: boolean;
}

/** The result of {@link link}. */
export interface LinkResult {
  /** One message for each module flag that differs between the modules and has the `warning` behaviour. */
  readonly warnings: readonly string[];
}

/**
 * Merges `source`, or each of a list in turn, into `destination` by LLVM's linkage rules. A source is only read, so one
 * runtime can be linked into many modules. A conflict throws a `LinkError` before that source changes anything.
 * @example link(program, parseModule(readFileSync("runtime.bc")), { onlyNeeded: true, internalize: true });
 */
export function link(
  destination: IRModule,
  source: IRModule | readonly IRModule[],
  options: LinkOptions = {},
): LinkResult {
  const sources = [source].flat();
  for (const module of [destination, ...sources]) {
    if (!(module instanceof IRModule)) throw new UsageError(`link takes modules, not ${describeArgument(module)}.`);
  }
  checkOptions("link", options, ["onlyNeeded", "internalize"]);
  if (sources.includes(destination))
    throw new UsageError("A module cannot be linked into itself. Link a copy from cloneModule.");

  const survey = new Survey(destination);
  let unsurveyed = destination.globals;
  const defined: GlobalValue[][] = [];
  const warnings: string[] = [];
  for (const source of sources) {
    survey.add(unsurveyed);
    const sides = { destination, source };
    const plan = planLink(sides, survey, options.onlyNeeded ?? false);
    const merger = new Merger(sides, survey, plan);
    merger.merge();
    unsurveyed = merger.placed;
    defined.push(merger.defined);
    warnings.push(...plan.warnings);
  }
  if (options.internalize) internalize(destination, defined.flat());
  return { warnings };
}

function internalize(module: IRModule, globals: readonly GlobalValue[]): void {
  // What `llvm.used` lists is referred to from where LLVM cannot see, such as assembly code.
  const used = module.getVariable("llvm.used")?.initializer;
  const pinned = new Set(used instanceof CompoundConstant ? used.operands : []);
  for (const global of globals) {
    const mustStay =
      global.linkage === "available_externally" || global.linkage === "appending" || global.dllStorage === "dllexport";
    // A later source may have left a declaration where an earlier one gave a definition.
    if (global.isDeclaration || mustStay || pinned.has(global) || global.name.startsWith("llvm.")) continue;
    if (!global.isLocal) Object.assign(global, { linkage: "internal", visibility: "default", dllStorage: undefined });
    // The system linker would drop an internal member along with a comdat that another object file also has.
    if (global instanceof GlobalObject) global.comdat = undefined;
  }
}
