import type { GlobalValue } from "../../ir/globals.ts";
import type { IRModule } from "../../ir/module.ts";

const isSymbol = (global: GlobalValue) => global.name !== "" && !global.name.startsWith("llvm.") && !global.isLocal;
const comesFromOutside = (global: GlobalValue) => global.isDeclaration || global.linkage === "available_externally";

/** The globals that a module expects from outside. */
export function declaredGlobals(module: IRModule): GlobalValue[] {
  return module.globals.filter((global) => isSymbol(global) && comesFromOutside(global));
}

export function declaredSymbols(module: IRModule): string[] {
  return declaredGlobals(module).map(({ name }) => name);
}

/** The globals that others can use. LLVM may drop a `linkonce` one. */
export function definedGlobals(module: IRModule): GlobalValue[] {
  return module.globals.filter(
    (global) => isSymbol(global) && !comesFromOutside(global) && !global.linkage.startsWith("linkonce"),
  );
}
