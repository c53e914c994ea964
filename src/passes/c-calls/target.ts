// The target whose convention a module's code follows. Text gives it in pieces: the triple, a flag, and attributes.
import type { Module } from "../../build/module.ts";
import { UsageError } from "../../support/errors.ts";
import { type FloatAbi, getTarget, type Target } from "../../target/target.ts";

/** By what ends the name of an ABI, such as lp64d. */
const FLOAT_ABIS: Readonly<Record<string, FloatAbi>> = { "": "soft", s: "soft", f: "single", d: "hard" };

export function targetOfCode(module: Module): Target {
  const { target } = module;
  if (target === undefined) {
    const cause = module.triple === "" ? "has no target triple" : `has the unknown triple "${module.triple}"`;
    throw new UsageError(
      `The module ${cause}, and C's convention depends on it. Add one, such as x86_64-unknown-linux-gnu.`,
    );
  }
  if (!target.supportsC) target.refuseC();
  if (target === module.chosenTarget) return target;
  const features = sharedAttribute(module, "target-features")
    ?.split(",")
    .filter((feature) => feature !== "");
  const withAbi = getTarget(target, { floatAbi: floatAbiOf(module, target) });
  // Only on these processors do features change how values are passed.
  if (target.family !== "x86" && target.family !== "systemz") return withAbi;
  return getTarget(withAbi, { cpu: sharedAttribute(module, "target-cpu"), features });
}

function floatAbiOf(module: Module, target: Target): FloatAbi | undefined {
  const name = module.getFlag("target-abi");
  if (typeof name !== "string" || target.moduleFlags.length === 0) return undefined;
  const floatAbi = FLOAT_ABIS[name.replace(/^(lp64|ilp32)/, "")];
  if (floatAbi === undefined) throw new UsageError(`irsmith does not know C's convention under the ABI "${name}".`);
  return floatAbi;
}

/** The value that every definition gives a string attribute, if they agree. */
function sharedAttribute(module: Module, name: string): string | undefined {
  const definitions = module.functions.filter((fn) => !fn.isDeclaration);
  const [value, ...others] = new Set(definitions.map((fn) => fn.attributes.function.get(name)));
  return typeof value === "string" && others.length === 0 ? value : undefined;
}
