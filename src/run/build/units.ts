// Decides whether a module is compiled whole, or as units that run on all cores and are cached one by one.

import type { Module } from "../../build/module.ts";
import { hasCurrentDebugInfo } from "../../ir/debug-version.ts";
import { weakAliasesOf } from "../../link/split/groups.ts";
import { splitToolInput, toolInput, type UnitInput } from "../tool-input.ts";
import { hasLld, namesLinker } from "./link-step.ts";
import { isLinked, type Plan, preparationFor } from "./plan.ts";

/** Instructions in a unit. Smaller ones would save little after an edit, and each repeats declarations and types. */
const UNIT_SIZE = 8_192;
/** At level 0, starting Clang takes as long as compiling 8,000 instructions. */
const UNIT_SIZE_FOR_A_RUN_EACH = 22_000;

const CLANG_VERIFIES_SINCE = 22;

const isOptimized = ({ level }: Plan) => String(level) !== "0";

/** Whether ThinLTO can join the units, and give what the whole module would. A plain split loses inlining. */
function canRejoin(plan: Plan, module: Module): boolean {
  if (plan.lto) return true;
  const { target, compileArgs = [], linkerScript, freestanding, cpu, linker } = plan;
  // With LTO the linker generates the code. It sees no argument of the compiler, nor what a script alone keeps alive.
  const dependsOnCompiler = compileArgs.length > 0 || cpu === "native" || linkerScript !== undefined || freestanding;
  // Xcode's linker is the one to use on a Mac, and it is not known to read this Clang's bitcode.
  const usesLld = linker === "lld" || (!namesLinker(plan) && target.objectFormat !== "macho");
  // lld gets the ABI of some other targets wrong, or lacks them. For bare metal, Clang may leave the link to GCC.
  const isKnown = target.supportsC && target.platform.toolchain !== "bare";
  // For COFF, LTO leaves a weak alias of a local symbol undefined.
  const losesAlias = target.objectFormat === "coff" && weakAliasesOf(module).length > 0;
  return !dependsOnCompiler && usesLld && isKnown && !losesAlias && hasLld(plan);
}

/** Whether the units of a module become one object before the link. Of lld's formats, only ELF allows that. */
export function rejoinsBeforeLink(plan: Plan): boolean {
  return isOptimized(plan) && !plan.lto && plan.target.objectFormat === "elf";
}

/** Whether one run of Clang can compile many units. That pays at level 0, and the user's arguments may rule it out. */
export function sharesRuns(plan: Plan): boolean {
  const { toolchain, lto, compileArgs = [], isRunByOthers } = plan;
  const isPlain = !isOptimized(plan) && !lto && compileArgs.length === 0;
  return isPlain && !isRunByOthers && toolchain.compiler.installation?.isWrapped() === false;
}

/** The size of the units that a module may be split into, or undefined if it is to stay whole. */
function unitSizeFor(plan: Plan): number | undefined {
  const { emit, toolchain, target } = plan;
  const { unitSize = isOptimized(plan) || sharesRuns(plan) ? UNIT_SIZE : UNIT_SIZE_FOR_A_RUN_EACH } = plan;
  // Internal symbols that units share stay private only in a linked file.
  if (!isLinked(emit) || toolchain.compiler.installation === undefined || unitSize === Infinity) return undefined;
  // These back ends take flags that depend on the whole module, which LTO would not see.
  const needsWhole =
    target.family === "bpf" || target.arch === "arm64ec" || (target.family === "wasm" && isOptimized(plan));
  // The linker wraps only the calls that leave an object file, and a split would make more of those.
  const wrapsSymbols = plan.linkArgs?.some((arg) => /(^|,)--?wrap\b/.test(arg));
  return needsWhole || wrapsSymbols ? undefined : unitSize;
}

/** Whether a module has enough instructions for two units. It stops counting there. */
function isLarge(module: Module, unitSize: number): boolean {
  let count = 0;
  for (const fn of module.functions) {
    for (let block = fn.entry; block; block = block.next) {
      for (let each = block.first; each; each = each.next) count++;
    }
    if (count > unitSize) return true;
  }
  return false;
}

/** Whether Clang refuses all that we would. We also refuse coroutines that pass LLVM's verifier and crash its passes. */
export function clangVerifies({ toolchain }: Plan, module: Module): boolean {
  return (
    toolchain.compiler.llvm >= CLANG_VERIFIES_SINCE &&
    !module.functions.some(({ name }) => name.startsWith("llvm.coro."))
  );
}

/** Whether LLVM's parser runs the verifier, to look for broken debug info, and Clang then runs it again. */
export function verifiesTwice({ toolchain }: Plan, module: Module): boolean {
  return toolchain.compiler.llvm >= CLANG_VERIFIES_SINCE && hasCurrentDebugInfo(module);
}

/** A module's part in a build. */
export interface Units {
  readonly units: readonly UnitInput[];
  readonly usesLto: boolean;
}

/** Splits a module if it is large. `index` is its place among the inputs. */
export function unitsOf(plan: Plan, module: Module, index: number): Units {
  const reader = { llvm: plan.toolchain.compiler.llvm, triple: plan.toolchain.triple, target: plan.target };
  const unitSize = unitSizeFor(plan);
  const isSplit =
    unitSize !== undefined && isLarge(module, unitSize) && (!isOptimized(plan) || canRejoin(plan, module));
  // With the option `lto`, ThinLTO imports what it wants, from other modules too.
  const forInlining = isOptimized(plan) && !plan.lto;
  const units = isSplit ? splitToolInput(module, reader, { unitSize, id: String(index), forInlining }) : [];
  const usesLto = plan.lto === true || (units.length > 1 && isOptimized(plan));
  const preparation = { ...preparationFor(plan), usesLto };
  if (isSplit) return { units: units.map((unit) => unit(preparation)), usesLto };
  return { units: [{ content: toolInput(module, reader, preparation) }], usesLto };
}
