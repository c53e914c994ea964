// The one place where a module becomes the input of a tool. The user's module is the same afterwards.
import { writeBitcodeFor } from "../bitcode/write/module.ts";
import { withDefaultsOf } from "../build/defaults.ts";
import type { Module } from "../build/module.ts";
import type { AttributeList } from "../ir/attributes.ts";
import type { IRFunction } from "../ir/function.ts";
import type { GlobalValue } from "../ir/globals.ts";
import { checkLayoutFor } from "../ir/layout-check.ts";
import { NEWEST_LLVM } from "../ir/versions.ts";
import { cloneModule } from "../link/clone.ts";
import type { ModuleUnit } from "../link/split/split.ts";
import { needsFastSelectionRewrite, rewriteForFastSelection } from "../passes/fast-selection.ts";
import { hasWholeArgumentStores, misreadsStructArguments, storeArgumentsByField } from "../passes/struct-arguments.ts";
import type { ByteSink } from "../support/byte-writer.ts";
import { encodeText } from "../support/text.ts";
import { getTarget, type Target } from "../target/target.ts";
import { printFor } from "../text/print/print.ts";
import type { Level, Sanitizer } from "./compiler.ts";

type Writer = (sink: ByteSink) => void;

/** What Clang would have put in the IR for a build's options. For IR that it is given, its flags alone do nothing. */
export interface Preparation {
  readonly level?: Level;
  readonly sanitize?: Sanitizer;
  readonly freestanding?: boolean;
  /** Whether a flag chooses the CPU. A function's "target-cpu" would override it, so the target's own is left out. */
  readonly overridesCpu?: boolean;
  /** With LTO the linker generates the code, and knows only the CPU and features that each function names. */
  readonly linkTimeTarget?: Target;
  /** Whether the output is a DLL, which exports only what is marked. */
  readonly exportsDefinitions?: boolean;
  /** Whether machine code is made from it, and not IR for the user to read. */
  readonly makesCode?: boolean;
}

function isForSize(level: Level | undefined): boolean {
  return level === "s" || level === "z";
}

/** Whether IR may be wrong for this build if it is handed over as it is. */
export function editsEveryModule(target: Target, preparation: Preparation): boolean {
  const { level, sanitize, freestanding, overridesCpu, exportsDefinitions } = preparation;
  const marks = sanitize !== undefined || freestanding || overridesCpu || exportsDefinitions;
  const needsDebugFile = target.platform.debugFormat === "codeview" || target.objectFormat === "macho";
  return marks || isForSize(level) || needsDebugFile || misreadsStructArguments(target);
}

function preparedAttributes(original: AttributeList, module: Module, preparation: Preparation): AttributeList {
  const { level, sanitize, freestanding, overridesCpu, linkTimeTarget } = preparation;
  const has = (name: string) => original.function.has(name);
  const isGeneral = [undefined, module.target?.cpu].some((cpu) => cpu === original.function.get("target-cpu"));
  const added: Record<string, string | true> = {};
  if (isForSize(level) && !has("optnone") && !has("optdebug")) {
    added.optsize = true;
    if (level === "z") added.minsize = true;
  }
  if (sanitize !== undefined && !has("naked") && !has("disable_sanitizer_instrumentation")) {
    added[`sanitize_${sanitize}`] = true;
  }
  if (freestanding) added["no-builtins"] = "";
  for (const [name, value] of Object.entries(linkTimeTarget?.functionAttributes ?? {})) {
    if (!has(name)) added[name] = value;
  }
  const attributes = original.with({ function: added });
  return overridesCpu && isGeneral ? attributes.without("target-cpu", "tune-cpu") : attributes;
}

/** A module that marks some exports has made its own choice. */
function marksExports(module: Module): boolean {
  return module.globals.some(({ dllStorage }) => dllStorage === "dllexport");
}

/** What a shared library would export on other systems. */
function unmarkedExports(module: Module): GlobalValue[] {
  if (marksExports(module)) return [];
  const isExternal = ({ linkage }: GlobalValue) => ["external", "weak", "weak_odr", "common"].includes(linkage);
  return module.globals.filter(
    (global) => isExternal(global) && !global.isDeclaration && global.visibility !== "hidden" && !global.threadLocal,
  );
}

/** Marks the module's definitions for as long as `write` runs, which is far cheaper than a copy. */
function withMarks(module: Module, preparation: Preparation, write: () => void): void {
  const prepared = new Map<AttributeList, AttributeList>();
  const originals = new Map<IRFunction, AttributeList>();
  const exported = preparation.exportsDefinitions ? unmarkedExports(module) : [];
  try {
    for (const fn of module.functions) {
      if (fn.isDeclaration) continue;
      const { attributes } = fn;
      const marked = prepared.get(attributes) ?? preparedAttributes(attributes, module, preparation);
      prepared.set(attributes, marked);
      if (marked === attributes) continue;
      originals.set(fn, attributes);
      fn.attributes = marked;
    }
    for (const global of exported) global.dllStorage = "dllexport";
    write();
  } finally {
    for (const [fn, attributes] of originals) fn.attributes = attributes;
    for (const global of exported) global.dllStorage = undefined;
  }
}

function usesFastSelection(target: Target, { level, makesCode }: Preparation): boolean {
  // The rewriting suits x86's FastISel. AArch64, for one, has another selector at level 0.
  return makesCode === true && String(level) === "0" && target.family === "x86";
}

/** Puts another way the code that LLVM would get wrong, or be slow on. */
function rewrite(copy: Module, target: Target, preparation: Preparation): Module {
  if (misreadsStructArguments(target)) storeArgumentsByField(copy, target);
  if (usesFastSelection(target, preparation)) rewriteForFastSelection(copy);
  return copy;
}

function needsRewriting(module: Module, target: Target, preparation: Preparation): boolean {
  if (misreadsStructArguments(target) && hasWholeArgumentStores(module)) return true;
  return usesFastSelection(target, preparation) && needsFastSelectionRewrite(module);
}

function write(module: Module, llvm: number, triple: string, preparation: Preparation, sink: ByteSink): void {
  withMarks(module, preparation, () => {
    // LLVM promises to read the bitcode of earlier versions, but not their text.
    if (llvm > NEWEST_LLVM) sink(writeBitcodeFor(module, NEWEST_LLVM, triple));
    else printFor(module, sink, llvm, triple);
  });
}

/**
 * A module as a tool reads it. `llvm` is the major version of the tool's LLVM, which may be newer than ours, and
 * `triple` is what the tool compiles for. The module is read when the result is called.
 */
export function toolInput(module: Module, llvm: number, triple: string, preparation: Preparation = {}): Writer {
  checkLayoutFor(module, triple);
  const target = module.target ?? getTarget(triple);
  return (sink) =>
    withDefaultsOf(target, module, () => {
      const isRewritten = needsRewriting(module, target, preparation);
      write(isRewritten ? rewrite(cloneModule(module), target, preparation) : module, llvm, triple, preparation, sink);
    });
}

/** As {@link toolInput}, for each unit of a module. `digest` stands for the input, and is cheaper to make. */
export function unitInputs(
  module: Module,
  units: readonly ModuleUnit[],
  { llvm, triple }: { readonly llvm: number; readonly triple: string },
  wanted: Preparation,
): { content: Writer; digest: Writer }[] {
  checkLayoutFor(module, triple);
  const target = module.target ?? getTarget(triple);
  const preparation = { ...wanted, exportsDefinitions: wanted.exportsDefinitions && !marksExports(module) };
  const settings = JSON.stringify({ ...preparation, linkTimeTarget: preparation.linkTimeTarget?.functionAttributes });
  return units.map((unit) => ({
    content(sink) {
      const copy = withDefaultsOf(target, module, () => unit.toModule());
      write(rewrite(copy, target, preparation), llvm, triple, preparation, sink);
    },
    digest(sink) {
      sink(encodeText(settings));
      withDefaultsOf(target, module, () => unit.digest(sink));
    },
  }));
}
