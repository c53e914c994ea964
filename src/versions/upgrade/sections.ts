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

const IMPLICIT_SECTION = "implicit-section-name";

/** Older Clang put the section from `#pragma clang section` in an attribute, which LLVM only heeds in bitcode. */
export function upgradeImplicitSections(module: IRModule): void {
  for (const fn of module.functions) {
    const section = fn.attributes.function.get(IMPLICIT_SECTION);
    if (typeof section !== "string") continue;
    fn.section = section;
    fn.attributes = fn.attributes.without(IMPLICIT_SECTION);
  }
}
