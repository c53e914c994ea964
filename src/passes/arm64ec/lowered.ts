import type { Module } from "../../build/module.ts";
import { RUNTIME, SYMBOL_MAP, UNMANGLED_NAME } from "./names.ts";

/** Whether a module has been through this pass or LLVM's. Going through LLVM's a second time hangs it. */
export function isLoweredForArm64EC(module: Module): boolean {
  if (module.getGlobal(SYMBOL_MAP)) return true;
  if (module.functions.some((fn) => fn.getMetadata(UNMANGLED_NAME) !== undefined)) return true;
  // With local functions alone there is no map, but both passes always declare these.
  return [RUNTIME.guardedCheck, RUNTIME.check, RUNTIME.dispatchPatchable].every((name) => module.getVariable(name));
}
