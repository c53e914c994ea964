import type { IRModule } from "../ir/module.ts";
import { DEFAULT_LLVM, NEWEST_LLVM } from "../ir/versions.ts";
import { advanceModule } from "./advance.ts";
import { downgradeModule } from "./downgrade/index.ts";
import { isRecentModule } from "./recent-features.ts";

/**
 * What to print or write as bitcode for a version of LLVM: the module itself if that version reads it as it is, and
 * otherwise an edited copy. `toolTriple` stands in for the triple of a module that has none.
 */
export function moduleFor(module: IRModule, llvm: number, toolTriple = ""): IRModule {
  const isTooNew = llvm < DEFAULT_LLVM || (llvm < NEWEST_LLVM && isRecentModule(module));
  const readable = isTooNew ? downgradeModule(module, llvm, toolTriple) : module;
  return llvm > DEFAULT_LLVM ? advanceModule(readable, llvm, toolTriple) : readable;
}
