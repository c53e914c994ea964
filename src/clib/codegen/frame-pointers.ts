// The builtins that look at a caller's frame follow saved frame pointers, which most targets leave out by default.
import { IRFunction } from "../../ir/function.ts";
import type { Unit } from "./unit.ts";

/** Any function of the file may be one of the callers, so all of them keep theirs. */
export function keepFramePointers(unit: Unit): void {
  if (!unit.walksFrames) return;
  for (const [declaration, global] of unit.globals) {
    const isDefinedHere = declaration.kind === "function" && declaration.hasBody;
    if (!isDefinedHere || !(global instanceof IRFunction) || global.isDeclaration || declaration.type.naked) continue;
    const { attributes } = global;
    global.attributes = attributes.with({ function: { "frame-pointer": "all" } });
    unit.onFailure(() => Object.assign(global, { attributes }));
  }
}
