import { classify } from "../../abi/classify.ts";
import { lowerPrototype } from "../../abi/prototype.ts";
import type { CHeader } from "../../c/header.ts";
import { parseC } from "../../c/parse/index.ts";
import { spell } from "../../c/spell.ts";
import { haveSameShape } from "../../interop/functions/declare.ts";
import type { IRModule } from "../../ir/module.ts";
import { UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";

/** Parses prototypes, and refuses one that does not lower to the type that its function has in the module. */
export function readDeclarations(declarations: string | CHeader, module: IRModule, target: Target): CHeader {
  const header = typeof declarations === "string" ? parseC(declarations, { target }) : declarations;
  for (const func of module.functions) {
    const type = header.functions.get(func.name)?.type;
    if (!type || type.variadic || func.isLocal) continue;
    const lowered = lowerPrototype(classify(type, target), target).type;
    if (haveSameShape(lowered, func.functionType)) continue;
    throw new UsageError(
      `'${spell(type, func.name)}' is ${lowered} on ${target.name}, but the module has it as ${func.functionType}.`,
    );
  }
  return header;
}
