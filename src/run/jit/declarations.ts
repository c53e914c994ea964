import { classify } from "../../abi/classify.ts";
import { lowerPrototype } from "../../abi/prototype.ts";
import type { CHeader } from "../../c/header.ts";
import { parseC } from "../../c/parse.ts";
import { spell } from "../../c/spell.ts";
import type { IRModule } from "../../ir/module.ts";
import type { Type } from "../../ir/types.ts";
import { UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";

/** A type with its structs spelt out, since their names do not matter to a call. */
function shape(type: Type): string {
  if (type.kind === "function") return `${shape(type.returns)} (${type.params.map(shape).join(", ")})`;
  return type.kind === "struct" ? `{ ${type.fields.map(shape).join(", ")} }` : String(type);
}

/** Parses prototypes, and refuses one that does not lower to the type that its function has in the module. */
export function readDeclarations(declarations: string | CHeader, module: IRModule, target: Target): CHeader {
  const header = typeof declarations === "string" ? parseC(declarations, { target }) : declarations;
  for (const func of module.functions) {
    const type = header.functions.get(func.name)?.type;
    if (!type || func.isLocal) continue;
    const lowered = lowerPrototype(classify(type, target), target).type;
    if (shape(lowered) === shape(func.functionType)) continue;
    throw new UsageError(
      `'${spell(type, func.name)}' is ${lowered} on ${target.name}, but the module has it as ${func.functionType}.`,
    );
  }
  return header;
}
