// Compiles a whole C file into a module.
import { DebugInfo } from "../../build/debug/debug-info.ts";
import { Module } from "../../build/module.ts";
import { parseProgram } from "../../c/parse/declarations.ts";
import { type ParseCOptions, readTranslationUnit } from "../../c/parse/index.ts";
import { Parser } from "../../c/parse/parser.ts";
import { describeArgument } from "../../ir/arguments.ts";
import { arrayType } from "../../ir/compound-types.ts";
import { constantElement } from "../../ir/constants.ts";
import { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { type ArrayType, ptr } from "../../ir/types.ts";
import type { Constant } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { checkOptions } from "../../support/options.ts";
import { UnitDebug } from "./debug.ts";
import { keepFramePointers } from "./frame-pointers.ts";
import { isExported } from "./linkage.ts";
import { type Declaration, Unit } from "./unit.ts";

/** Options of `compileC`. */
export interface CompileCOptions extends Omit<ParseCOptions, "target"> {
  /** Adds debug info: `true` creates a new compile unit, and a `DebugInfo` uses its existing one. */
  readonly debug?: boolean | DebugInfo;
}

export const DEBUG_LANGUAGES = { c89: "C89", c99: "C99", c11: "C11", c17: "C11", c23: "C11" };

/**
 * Compiles a C file, and adds its functions and variables to a module. The file may include C's freestanding headers;
 * for any other, run it through `preprocess` from `irsmith/run` first. On an error the module is left unchanged.
 * @example
 * const module = new Module("runtime", { target: "x86_64-linux-gnu" });
 * compileC(module, "int clamp(int n, int most) { return n > most ? most : n; }");
 */
export function compileC(module: Module, text: string | Uint8Array, options: CompileCOptions = {}): void {
  if (!(module instanceof Module))
    throw new UsageError(`compileC takes a module first, not ${describeArgument(module)}.`);
  if (typeof text !== "string" && !(text instanceof Uint8Array)) {
    const hint = (text as unknown) instanceof Promise ? " Await it first." : "";
    throw new UsageError(`compileC takes C text as a string or bytes, not ${describeArgument(text)}.${hint}`);
  }
  checkOptions("compileC", options, ["file", "standard", "defines", "debug"]);
  const { target } = module;
  if (target === undefined) {
    throw new UsageError(
      'compileC needs a module with a target, as in new Module("demo", { target: "x86_64-linux-gnu" }).',
    );
  }
  const { debug, ...reading } = options;
  if (debug instanceof DebugInfo ? debug.module !== module : typeof (debug ?? false) !== "boolean") {
    throw new UsageError('The "debug" option of compileC is true, false, or a DebugInfo of the same module.');
  }
  const { source, tokens, scope, standard } = readTranslationUnit(text, { ...reading, target });
  const [pragma] = scope.directives.unsupportedInPrograms;
  if (pragma) throw pragma;
  parseProgram(new Parser(source, tokens, scope));

  const unit = new Unit(module, scope, { isProgram: true, nonCopyable: [] });
  const declarations = [...scope.variables.values(), ...scope.functions.values()];
  const undo = checkpoint(module);
  try {
    if (debug) {
      const language = DEBUG_LANGUAGES[standard];
      const info =
        debug === true ? new DebugInfo(module, { file: options.file ?? "<c>", language, producer: "irsmith" }) : debug;
      unit.debug = new UnitDebug(info, source);
    }
    const roots = declarations.filter((declaration) => isRoot(unit, declaration));
    roots.sort((a, b) => a.definitionOffset - b.definitionOffset);
    unit.transaction(() => {
      for (const root of roots) unit.global(root);
      unit.afterDefinitions(() => addToLists(unit));
      unit.afterDefinitions(() => keepFramePointers(unit));
      if (target.family === "wasm") unit.afterDefinitions(() => nameWasmMain(unit));
    });
  } catch (error) {
    undo();
    throw error;
  }
  for (const code of scope.assembly) module.assembly += code.endsWith("\n") ? code : `${code}\n`;
}

/** Whether the module needs a definition even if nothing in the file uses it. */
function isRoot(unit: Unit, declaration: Declaration): boolean {
  const { used, alias, resolver, constructorPriority, destructorPriority, exportName } = declaration.attributes ?? {};
  if (alias !== undefined || resolver !== undefined) return !declaration.static;
  const isDefined = declaration.kind === "function" ? declaration.hasBody : declaration.isDefined;
  if (!isDefined) return false;
  if (used || exportName !== undefined || constructorPriority !== undefined || destructorPriority !== undefined)
    return true;
  return declaration.kind === "function" ? isExported(unit, declaration) : !declaration.static;
}

/** WebAssembly checks the signature of every call, so its C libraries call each form of `main` by another name. */
function nameWasmMain({ module, scope, globals }: Unit): void {
  const declaration = scope.functions.get("main");
  const main = declaration && globals.get(declaration);
  if (!(main instanceof IRFunction) || main.isDeclaration || main.isLocal) return;
  if (main.params.length === 2) main.name = "__main_argc_argv";
  else if (main.params.length === 0) module.alias("__main_void", main, { visibility: "hidden" });
}

/** Adds constructors, destructors and what is marked `used` to the lists in which LLVM looks for them. */
function addToLists(unit: Unit): void {
  const { module } = unit;
  const kept: GlobalValue[] = [];
  for (const [declaration, global] of unit.globals) {
    const { used, constructorPriority, destructorPriority } = declaration.attributes ?? {};
    if (global.isDeclaration) continue;
    if (used) kept.push(global);
    unit.locating(declaration, () => {
      if (constructorPriority !== undefined)
        module.addConstructor(global as IRFunction, { priority: constructorPriority });
      if (destructorPriority !== undefined)
        module.addDestructor(global as IRFunction, { priority: destructorPriority });
    });
  }
  if (kept.length === 0) return;
  // As in Clang: on ELF the linker may still drop them, and elsewhere it may not.
  const name = unit.target.objectFormat === "elf" ? "llvm.compiler.used" : "llvm.used";
  const old = module.getVariable(name);
  const earlier = old?.initializer;
  const length = earlier ? (earlier.type as ArrayType).length : 0;
  const entries = Array.from({ length }, (_, index) => constantElement(earlier as Constant, index) as Constant);
  const initializer = arrayType(ptr, length + kept.length).const([...entries, ...kept]);
  old?.erase();
  module.variable(name, initializer.type, { initializer, linkage: "appending", section: "llvm.metadata" });
}

/** Gives a function that removes the globals and the named metadata that have been added since. */
function checkpoint(module: Module): () => void {
  const globals = new Set(module.globals);
  const names = new Set(module.functions.map(({ name }) => name));
  const metadata = [...module.namedMetadata].map(([name, nodes]) => [name, [...nodes]] as const);
  return () => {
    for (const global of module.globals) {
      // A declaration may have been replaced by one of a more exact type, which its uses now refer to.
      const isReplacement = global instanceof IRFunction && names.has(global.name);
      if (!globals.has(global) && !isReplacement) module.disown(global);
    }
    for (const global of globals) if (!module.owns(global) && !module.getGlobal(global.name)) module.adopt(global);
    module.namedMetadata.clear();
    for (const [name, nodes] of metadata) module.namedMetadata.set(name, [...nodes]);
  };
}
