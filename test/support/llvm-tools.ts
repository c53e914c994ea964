import { DEFAULT_LLVM } from "../../src/ir/versions.ts";

/** The command for one of the reference LLVM's tools, as Debian names it. The reference is the default version. */
export function llvmTool(name: string): string {
  return `${name}-${DEFAULT_LLVM}`;
}
