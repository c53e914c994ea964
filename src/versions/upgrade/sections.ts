import type { IRModule } from "../../ir/module.ts";

/** Old Clang wrote the section of Objective-C's categories with spaces, which LLVM takes out when it reads text. */
export function upgradeSections(module: IRModule): void {
  for (const variable of module.variables) {
    if (!variable.section?.startsWith("__DATA, __objc_catlist")) continue;
    variable.section = variable.section
      .split(",")
      .map((part) => part.trim())
      .join(",");
  }
}
