import type { GlobalValue } from "../../ir/globals.ts";
import type { IRModule } from "../../ir/module.ts";
import type { Declared } from "./machine.ts";

const isSymbol = (global: GlobalValue) => global.name !== "" && !global.name.startsWith("llvm.") && !global.isLocal;
const comesFromOutside = (global: GlobalValue) => global.isDeclaration || global.linkage === "available_externally";

/** The globals that a module expects from outside. */
export function declaredGlobals(module: IRModule): GlobalValue[] {
  return module.globals.filter((global) => isSymbol(global) && comesFromOutside(global));
}

export function declaredSymbols(module: IRModule): Declared[] {
  return declaredGlobals(module).map(({ name, kind }) => ({ name, isFunction: kind === "function" }));
}

/** The globals that others can use. LLVM may drop a `linkonce` one, and a thread-local one has no single address. */
export function definedGlobals(module: IRModule): GlobalValue[] {
  const isLasting = (global: GlobalValue) => !global.linkage.startsWith("linkonce") && !global.threadLocal;
  return module.globals.filter((global) => isSymbol(global) && !comesFromOutside(global) && isLasting(global));
}
