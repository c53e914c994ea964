// Brings the functions and variables of a header into a module.

import { asmLabelName, symbolOf } from "../../abi/conventions.ts";
import { signatures } from "../../abi/emit/recorded.ts";
import { type Lowered, lower, lowerAfresh } from "../../abi/emit/signature.ts";
import { memoryType } from "../../abi/ir-types.ts";
import { baseElement } from "../../abi/shapes.ts";
import { addDefaultAttributes } from "../../build/defaults.ts";
import type { Module } from "../../build/module.ts";
import type { CDeclaration, CFunctionDeclaration, CVariableDeclaration } from "../../c/header.ts";
import { alignOf } from "../../c/layout.ts";
import { spell } from "../../c/spell.ts";
import { type CType, isRecord } from "../../c/types.ts";
import { IRFunction } from "../../ir/function.ts";
import { type GlobalValue, GlobalVariable } from "../../ir/globals.ts";
import { spellName } from "../../ir/spelling.ts";
import { i8, type Type } from "../../ir/types.ts";
import { replaceAllUses } from "../../ir/uses.ts";
import { UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import { checkAvailable, mayBeMissing } from "./availability.ts";

/** A function from a header, or one that has only a name and a type. */
export type FunctionEntry = Pick<CFunctionDeclaration, "name" | "type"> & Partial<CFunctionDeclaration>;

/** Whether two types differ at most in the names of their structs. */
export function haveSameShape(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (a.kind !== b.kind || a.parts.length !== b.parts.length || a.parts.length === 0) return false;
  if (a.kind === "function" && b.kind === "function" && a.variadic !== b.variadic) return false;
  if ("length" in a && "length" in b && a.length !== b.length) return false;
  return a.parts.every((part, index) => haveSameShape(part, b.parts[index]));
}

function applyLinkage(global: GlobalValue, declaration: Partial<CDeclaration>): void {
  if (declaration.static) global.linkage = "internal";
  else if (declaration.weak || mayBeMissing(declaration, global.module.target as Target))
    global.linkage = "extern_weak";
  if (declaration.dllimport && global.module.target?.platform.hasDllStorage && !declaration.static)
    global.dllStorage = "dllimport";
}

function applySignature(fn: IRFunction, entry: FunctionEntry, lowered: Lowered, nonCopyable: readonly CType[]): void {
  fn.callingConvention = lowered.prototype.callingConvention;
  fn.attributes = fn.attributes.with(lowered.attributes);
  signatures.set(fn, { name: entry.name, type: lowered.classification.type, nonCopyable });
}

function addFunction(module: Module, symbol: string, entry: FunctionEntry, lowered: Lowered): IRFunction {
  const { type } = lowered.prototype;
  const fn = module.adopt(new IRFunction(module, symbol, type, module.dataLayout.programAddressSpace));
  applyLinkage(fn, entry);
  addDefaultAttributes(fn);
  if (module.target?.family === "wasm") {
    const wasm = {
      "wasm-import-module": entry.importModule,
      "wasm-import-name": entry.importName,
      // The linker takes the signature of such a function from its calls.
      "no-prototype": type.variadic && entry.type.noPrototype ? "" : undefined,
    };
    if (Object.values(wasm).some((value) => value !== undefined))
      fn.attributes = fn.attributes.with({ function: wasm });
  }
  return fn;
}

/**
 * The module's function for a C one, declared now if need be. With `exact`, which a definition needs, a declaration
 * that was made without a prototype, or from another reading of the same header, gives way.
 */
export function declareFunction(
  module: Module,
  entry: FunctionEntry,
  nonCopyable: readonly CType[],
  exact = false,
): IRFunction {
  if (entry.error) throw entry.error;
  const target = module.target as Target;
  if (!exact) checkAvailable(entry, target);
  const symbol = symbolOf(entry, target);
  const known = module.getGlobal(symbol);
  // A function that is only declared needs its lowering once, and thousands of them would burden the collector.
  const lowered = (known === undefined ? lowerAfresh : lower)(entry.type, target, nonCopyable);
  const { type, callingConvention } = lowered.prototype;
  if (known === undefined) {
    if (entry.static && entry.hasBody && !exact) {
      throw new UsageError(`'${entry.name}' is static, and its body is in the header, so there is no symbol to call.`);
    }
    const fn = addFunction(module, symbol, entry, lowered);
    applySignature(fn, entry, lowered, nonCopyable);
    return fn;
  }

  const clash = (existing: string): never => {
    const wanted = `'${spell(entry.type, entry.name)}' is ${type} on ${target.name}`;
    throw new UsageError(`${wanted}, but the module has @${spellName(symbol)} as ${existing}.`);
  };
  if (!(known instanceof IRFunction)) return clash(`a global ${known.kind}`);
  const recorded = signatures.get(known);
  // Several C names can share a symbol through `asm` labels, and each is called by its own type.
  const isLoose = recorded !== undefined && (recorded.name !== entry.name || recorded.type.noPrototype === true);
  if (!haveSameShape(known.functionType, type) && !isLoose && !(entry.type.noPrototype && !exact)) {
    clash(String(known.functionType));
  }
  if (known.callingConvention !== callingConvention && (recorded || !known.isDeclaration)) {
    clash(`a function of the convention ${known.callingConvention}`);
  }
  if (!exact || !known.isDeclaration) {
    if (!recorded && known.functionType === type) applySignature(known, entry, lowered, nonCopyable);
    return known;
  }
  const fn = known.functionType === type ? known : replace(module, known, entry, lowered);
  applySignature(fn, entry, lowered, nonCopyable);
  return fn;
}

function replace(module: Module, old: IRFunction, entry: FunctionEntry, lowered: Lowered): IRFunction {
  const { name } = old;
  const fn = addFunction(module, module.uniqueName(name), entry, lowered);
  replaceAllUses(old, fn);
  old.erase();
  fn.name = name;
  return fn;
}

function isIncomplete(type: CType): boolean {
  return type.kind === "void" || (isRecord(type) && !type.definition.fields && !type.definition.error);
}

/** The module's global for a C variable, declared now if need be. A static one can only be about to be defined. */
export function declareVariable(module: Module, declaration: CVariableDeclaration, isDefined = false): GlobalVariable {
  const { name, type, asmLabel, threadLocal, error } = declaration;
  if (error) throw error;
  const target = module.target as Target;
  const symbol = asmLabel === undefined ? name : asmLabelName(asmLabel, target);
  const known = module.getGlobal(symbol);
  if (known instanceof GlobalVariable) return known;
  if (known) throw new UsageError(`'${name}' is a variable in C, but the module has a ${known.kind} of that name.`);
  if (!isDefined) checkAvailable(declaration, target);
  if (declaration.static && !isDefined)
    throw new UsageError(`'${name}' is static, so there is no symbol to link against.`);

  const element = baseElement(type);
  const variable = module.variable(symbol, isIncomplete(type) ? i8 : memoryType(type, target), {
    align: declaration.align ?? (isIncomplete(type) ? 1 : alignOf(type, target)),
    constant: element.const === true && !element.volatile,
    threadLocal,
  });
  applyLinkage(variable, declaration);
  return variable;
}
