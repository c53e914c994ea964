// The target whose convention a module's code follows. Text gives the CPU only in the attributes of functions.
import type { Module } from "../../build/module.ts";
import { UsageError } from "../../support/errors.ts";
import { getTarget, type Target } from "../../target/target.ts";

export function targetOfCode(module: Module): Target {
  const { target } = module;
  if (target === undefined) {
    const cause = module.triple === "" ? "has no target triple" : `has the unknown triple "${module.triple}"`;
    throw new UsageError(
      `The module ${cause}, and C's convention depends on it. Add one, such as x86_64-unknown-linux-gnu.`,
    );
  }
  if (!target.supportsC) target.refuseC();
  // Only on these processors do features change how values are passed.
  if (target === module.chosenTarget || (target.family !== "x86" && target.family !== "systemz")) return target;
  const features = sharedAttribute(module, "target-features")?.split(",").filter(Boolean);
  return getTarget(target, { cpu: sharedAttribute(module, "target-cpu"), features });
}

/** The value that every definition gives a string attribute, if they agree. */
function sharedAttribute(module: Module, name: string): string | undefined {
  const definitions = module.functions.filter((fn) => !fn.isDeclaration);
  const [value, ...others] = new Set(definitions.map((fn) => fn.attributes.function.get(name)));
  return typeof value === "string" && others.length === 0 ? value : undefined;
}
