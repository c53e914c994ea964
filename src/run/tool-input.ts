// The one place where a module becomes the input of a tool. The user's module is the same afterwards.
import { writeBitcodeFor } from "../bitcode/write/module.ts";
import { withDefaultsOf } from "../build/defaults.ts";
import type { Module } from "../build/module.ts";
import type { AttributeList } from "../ir/attributes.ts";
import type { IRFunction } from "../ir/function.ts";
import type { GlobalValue } from "../ir/globals.ts";
import { checkLayoutFor } from "../ir/layout-check.ts";
import { FLAGS, type FlagBehavior, type IRModule } from "../ir/module.ts";
import { NEWEST_LLVM } from "../ir/versions.ts";
import { cloneModule } from "../link/clone.ts";
import { type SplitOptions, splitModule } from "../link/split/split.ts";
import { UndoLog } from "../link/split/undo-log.ts";
import { lowerWithSeparateThunks, sharesThunksWrongly } from "../passes/arm64ec/lower.ts";
import { rewriteForFastSelection } from "../passes/fast-selection.ts";
import { hasWholeArgumentStores, misreadsStructArguments, storeArgumentsByField } from "../passes/struct-arguments.ts";
import type { ByteSink } from "../support/byte-writer.ts";
import { getTarget, type Target } from "../target/target.ts";
import { printFor } from "../text/print/print.ts";
import { moduleFor } from "../versions/index.ts";
import type { Level, Sanitizer, Summary } from "./compiler.ts";

export type Writer = (sink: ByteSink) => void;

/** What Clang would have put in the IR for a build's options. For IR that it is given, its flags alone do nothing. */
export interface Preparation {
  readonly level?: Level;
  readonly sanitize?: Sanitizer;
  readonly freestanding?: boolean;
  /** Whether a flag chooses the CPU. A function's "target-cpu" would override it, so the target's own is left out. */
  readonly overridesCpu?: boolean;
  /** With LTO the linker generates the code, and knows only the CPU, the features and the ABI that the IR names. */
  readonly usesLto?: boolean;
  /** Whether the output is a DLL, which exports only what is marked. */
  readonly exportsDefinitions?: boolean;
  /** Whether machine code is made from it, and not IR for the user to read. */
  readonly makesCode?: boolean;
}

/** The tool that is to read a module. */
export interface Reader {
  /** The major version of its LLVM, which may be newer than ours. */
  readonly llvm: number;
  /** What it compiles for. */
  readonly triple: string;
  /** The target of a module that has none. By default it is the triple's, with no CPU or features chosen. */
  readonly target?: Target;
}

function targetFor(module: Module, { triple, target }: Reader): Target {
  checkLayoutFor(module, triple);
  return module.target ?? target ?? getTarget(triple);
}

function isForSize(level: Level | undefined): boolean {
  return level === "s" || level === "z";
}

/** Whether IR may be wrong for this build if it is handed over as it is. */
export function editsEveryModule(target: Target, preparation: Preparation): boolean {
  const { level, sanitize, freestanding, overridesCpu, exportsDefinitions } = preparation;
  const marks = sanitize !== undefined || freestanding || overridesCpu || exportsDefinitions;
  const needsDebugFile = target.platform.debugFormat === "codeview" || target.objectFormat === "macho";
  return marks || isForSize(level) || needsDebugFile || misreadsStructArguments(target) || target.family === "bpf";
}

function preparedAttributes(original: AttributeList, target: Target, preparation: Preparation): AttributeList {
  const { level, sanitize, freestanding, overridesCpu, usesLto } = preparation;
  const has = (name: string) => original.function.has(name);
  const isGeneral = [undefined, target.cpu].some((cpu) => cpu === original.function.get("target-cpu"));
  const added: Record<string, string | true> = {};
  if (isForSize(level) && !has("optnone") && !has("optdebug")) {
    added.optsize = true;
    if (level === "z") added.minsize = true;
  }
  if (sanitize !== undefined && !has("naked") && !has("disable_sanitizer_instrumentation")) {
    added[`sanitize_${sanitize}`] = true;
  }
  if (freestanding) added["no-builtins"] = "";
  for (const [name, value] of Object.entries(usesLto ? target.functionAttributes : {})) {
    if (!has(name)) added[name] = value;
  }
  const attributes = original.with({ function: added });
  return overridesCpu && isGeneral ? attributes.without("target-cpu", "tune-cpu") : attributes;
}

/** What a shared library would export on other systems. A module that marks some exports has made its own choice. */
function unmarkedExports(module: IRModule): GlobalValue[] {
  if (module.globals.some(({ dllStorage }) => dllStorage === "dllexport")) return [];
  const isExternal = ({ linkage }: GlobalValue) => ["external", "weak", "weak_odr", "common"].includes(linkage);
  return module.globals.filter(
    (global) => isExternal(global) && !global.isDeclaration && global.visibility !== "hidden" && !global.threadLocal,
  );
}

/** Marks `functions`, and gives the module its flags, until `log` is undone. */
function annotate(
  module: IRModule,
  functions: readonly IRFunction[],
  target: Target,
  preparation: Preparation,
  log: UndoLog,
): void {
  const prepared = new Map<AttributeList, AttributeList>();
  for (const fn of functions) {
    if (fn.isDeclaration) continue;
    const marked = prepared.get(fn.attributes) ?? preparedAttributes(fn.attributes, target, preparation);
    prepared.set(fn.attributes, marked);
    log.set(fn, "attributes", marked);
  }
  if (preparation.exportsDefinitions) {
    for (const global of unmarkedExports(module)) log.set(global, "dllStorage", "dllexport");
  }
  addTargetFlags(module, target, preparation, log);
}

/** Gives the module a flag, unless it has it, until `log` is undone. */
function addFlag(module: IRModule, key: string, value: string | number, behavior: FlagBehavior, log: UndoLog): void {
  if (module.getFlag(key) !== undefined) return;
  const flags = module.namedMetadata.get(FLAGS);
  module.setFlag(key, value, behavior);
  log.add(() => (flags ? flags.pop() : module.namedMetadata.delete(FLAGS)));
}

/** The flags that a module would have if it had been made for its target. */
function addTargetFlags(module: IRModule, target: Target, { makesCode, usesLto }: Preparation, log: UndoLog): void {
  // Its debug info would otherwise become DWARF, and leave the .pdb empty.
  const hasUntargetedDebugInfo = module.triple === "" && module.namedMetadata.has("llvm.dbg.cu");
  if (makesCode && hasUntargetedDebugInfo && target.platform.debugFormat === "codeview")
    addFlag(module, "CodeView", 1, "warning", log);
  if (usesLto) for (const { key, value } of target.moduleFlags) addFlag(module, key, value, "error", log);
}

function usesFastSelection(target: Target, { level, makesCode }: Preparation): boolean {
  // The rewriting suits x86's FastISel. AArch64, for one, has another selector at level 0.
  return makesCode === true && String(level) === "0" && target.family === "x86";
}

/** The module, or a copy of it without what the target's back end gets wrong. */
function corrected(module: Module, target: Target, { makesCode }: Preparation): Module {
  const isMisread = misreadsStructArguments(target) && hasWholeArgumentStores(module);
  const sharesThunks = makesCode === true && sharesThunksWrongly(module);
  if (!isMisread && !sharesThunks) return module;
  const copy = cloneModule(module);
  if (isMisread) storeArgumentsByField(copy, target);
  if (sharesThunks) lowerWithSeparateThunks(copy);
  return copy;
}

/** Runs `write` while `functions` are as the tool is to see them. */
function whilePrepared(
  module: IRModule,
  functions: readonly IRFunction[],
  target: Target,
  preparation: Preparation,
  write: () => void,
): void {
  UndoLog.during((log) => {
    annotate(module, functions, target, preparation, log);
    if (usesFastSelection(target, preparation)) for (const fn of functions) rewriteForFastSelection(fn, log);
    write();
  });
}

/** LLVM promises to read the bitcode of earlier versions, but not their text. */
function needsBitcode(llvm: number): boolean {
  return llvm > NEWEST_LLVM;
}

/** A module as a tool reads it. The module is read when the result is called. */
export function toolInput(module: Module, reader: Reader, preparation: Preparation = {}): Writer {
  const { llvm, triple } = reader;
  const target = targetFor(module, reader);
  return (sink) =>
    withDefaultsOf(target, module.functions, () => {
      const subject = corrected(module, target, preparation);
      whilePrepared(subject, subject.functions, target, preparation, () => {
        if (needsBitcode(llvm)) sink(writeBitcodeFor(subject, NEWEST_LLVM, triple));
        else printFor(subject, sink, llvm, triple);
      });
    });
}

/** A unit of a module, as a tool reads it. */
export interface UnitInput {
  readonly content: Writer;
  readonly summary?: Summary;
}

/** As {@link toolInput}, for a module that is split. It gives a function that makes the input of each unit. */
export function splitToolInput(
  module: Module,
  reader: Reader,
  options: SplitOptions,
): ((preparation: Preparation) => UnitInput)[] {
  const { llvm, triple } = reader;
  const target = targetFor(module, reader);
  const subject = withDefaultsOf(target, module.functions, () => {
    const whole = corrected(module, target, { makesCode: true });
    return needsBitcode(llvm) ? whole : moduleFor(whole, llvm, triple);
  });
  return splitModule(subject, options).map((unit) => (preparation) => {
    const { functions, summary } = unit;
    const content: Writer = (sink) => {
      const write = () => {
        if (needsBitcode(llvm)) sink(writeBitcodeFor(unit.toModule(), NEWEST_LLVM, triple));
        else unit.print(sink, llvm);
      };
      withDefaultsOf(target, functions, () => whilePrepared(subject, functions, target, preparation, write));
    };
    if (summary === undefined || needsBitcode(llvm)) return { content };
    const fingerprint: Writer = (sink) => {
      // The rewriting follows from the rest, so it is enough to say whether there is one.
      sink(Uint8Array.of(llvm, Number(usesFastSelection(target, preparation))));
      const write = (log: UndoLog) => {
        annotate(subject, functions, target, preparation, log);
        summary.fingerprint(sink);
      };
      withDefaultsOf(target, functions, () => UndoLog.during(write));
    };
    return { content, summary: { ...summary, fingerprint } };
  });
}
