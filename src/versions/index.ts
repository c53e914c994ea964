import type { IRModule } from "../ir/module.ts";
import { DEFAULT_LLVM } from "../ir/versions.ts";
import { downgradeModule } from "./downgrade/index.ts";

/**
 * What to print or write as bitcode for a version of LLVM: the module itself if that version reads it as it is, and
 * otherwise an edited copy. `toolTriple` stands in for the triple of a module that has none.
 */
export function moduleFor(module: IRModule, llvm: number, toolTriple = ""): IRModule {
  return llvm < DEFAULT_LLVM ? downgradeModule(module, llvm, toolTriple) : module;
}
