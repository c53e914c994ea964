import type { IRModule } from "./module.ts";

/** The module flag that gives the format of debug info, and its one valid value. LLVM drops debug info of any other. */
export const DEBUG_VERSION = { flag: "Debug Info Version", value: 3 } as const;

export function hasCurrentDebugInfo(module: IRModule): boolean {
  return module.getFlag(DEBUG_VERSION.flag) === DEBUG_VERSION.value;
}
