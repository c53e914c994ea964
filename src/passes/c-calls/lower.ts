// Rewrites IR that passes structs the obvious way to the C convention of its target.
import type { Module } from "../../build/module.ts";
import type { CHeader } from "../../c/header.ts";
import { parseC } from "../../c/parse/index.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { UsageError } from "../../support/errors.ts";
import { checkOptions } from "../../support/options.ts";
import { didYouMean } from "../../support/suggest.ts";
import type { Target } from "../../target/target.ts";
import { misreadsStructArguments, storeArgumentsByField } from "../struct-arguments.ts";
import { rewriteCall } from "./calls.ts";
import { rewriteFunction } from "./functions.ts";
import { type Change, Plan } from "./plan.ts";
import { keepsItsTypes } from "./reading.ts";
import { targetOfCode } from "./target.ts";

/** Options of `lowerCCalls`. */
export interface LowerCCallsOptions {
  /**
   * C declarations, as text or from `parseC`. They supply what IR types cannot express: signedness, unions, bit-fields
   * and packing.
   */
  readonly header?: string | CHeader;
  /**
   * The names of the functions to lower, with their calls. By default, all that could be called from C or defined in C.
   */
  readonly only?: readonly string[];
}

/** What `lowerCCalls` did. */
export interface LowerCCallsReport {
  /** The names of the functions whose types changed. */
  readonly functions: readonly string[];
  /** How many calls were rewritten. */
  readonly calls: number;
}

const MOST_PROBLEMS_SHOWN = 10;

/**
 * Rewrites a module's external declarations, its exported or address-taken definitions, and their calls, to the C
 * convention of its target. If the lowering of any of them cannot be determined, it throws and changes nothing.
 *
 * @example
 * const parsed = parseModule(`
 *   target triple = "x86_64-unknown-linux-gnu"
 *   declare { i32, i32 } @div(i32, i32)
 * `);
 * lowerCCalls(parsed); // declare i64 @div(i32, i32)
 */
export function lowerCCalls(module: Module, options: LowerCCallsOptions = {}): LowerCCallsReport {
  checkOptions("lowerCCalls", options, ["header", "only"]);
  const target = targetOfCode(module);
  const plan = new Plan(module, target, headerFor(options.header, target), namedFunctions(module, options.only));
  if (plan.problems.size > 0) throw refusal([...plan.problems.values()]);

  for (const [fn, symbol] of plan.symbols) fn.name = symbol;
  let calls = 0;
  for (const [call, change] of plan.calls) {
    if (keepsItsTypes(change.reading)) amend(call, change);
    else {
      rewriteCall(module, call, change.reading, change.attributes);
      calls++;
    }
  }
  const functions: string[] = [];
  for (const fn of module.functions) {
    const change = plan.functions.get(fn);
    if (change && !keepsItsTypes(change.reading)) {
      functions.push(rewriteFunction(module, fn, change.reading, change.attributes).name);
      continue;
    }
    if (change) amend(fn, change);
    // A rewritten function is new, and so comes last. Moving the others too keeps the order.
    module.adopt(fn);
  }
  // The functions that keep their struct parameters have to get past a bug in LLVM.
  if (misreadsStructArguments(target)) storeArgumentsByField(module, target);
  return { functions, calls };
}

function amend(site: IRFunction | Instruction, { reading, attributes }: Change): void {
  site.attributes = attributes;
  site.callingConvention = reading.lowered.prototype.callingConvention;
}

function headerFor(header: string | CHeader | undefined, target: Target): CHeader | undefined {
  if (typeof header === "string") return parseC(header, { target });
  if (header === undefined || header.target?.name === target.name) return header;
  if (header.target === undefined)
    throw new UsageError('The "header" option of lowerCCalls takes text, or a header from parseC.');
  throw new UsageError(`The header was read for ${header.target.name}, but the module is for ${target.name}.`);
}

function namedFunctions(module: Module, names: readonly string[] | undefined): Set<IRFunction> | undefined {
  if (names === undefined) return undefined;
  if (!Array.isArray(names)) throw new UsageError('The "only" option of lowerCCalls takes an array of names.');
  return new Set(
    names.map((name) => {
      const fn = module.getFunction(name);
      if (fn) return fn;
      const hint = didYouMean(
        String(name),
        module.functions.map((other) => other.name),
      );
      throw new UsageError(`The module has no function named "${name}".${hint}`);
    }),
  );
}

function refusal(problems: readonly string[]): UsageError {
  const lines = problems.slice(0, MOST_PROBLEMS_SHOWN);
  if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more.`);
  return new UsageError(`Cannot lower the module's C calls:\n${lines.map((line) => `  ${line}`).join("\n")}`);
}
