// Which definitions of a C file go in the module, and with what linkage.
import type { FunctionDeclaration, VariableDeclaration } from "../../c/parse/entities.ts";
import type { Linkage } from "../../ir/globals.ts";
import type { Unit } from "./unit.ts";

/** Microsoft's C treats `inline` as C++ does: every file may have the definition, and the linker keeps one. */
function isMerged({ target }: Unit, { isInline, attributes }: FunctionDeclaration): boolean {
  return target.dataModel.dialect === "msvc" && isInline && !attributes?.gnuInline;
}

/** The linkage of a function's body in the module, or nothing if the module only declares the function. */
export function linkageOfFunction(unit: Unit, declaration: FunctionDeclaration): Linkage | undefined {
  const { isProgram, scope } = unit;
  const { name, asmLabel, declaredAs, attributes, readBody } = declaration;
  if (!readBody) return undefined;
  if (declaration.static) return "internal";
  if (isMerged(unit, declaration)) {
    return isProgram && (declaredAs.externInline || attributes?.dllexport) ? "weak_odr" : "linkonce_odr";
  }
  if (!declaration.isInlineOnly(scope.isC89)) {
    if (!isProgram) return undefined;
    return declaration.weak ? "weak" : "external";
  }
  // A wrapper of the library's function of the same symbol, as _FORTIFY_SOURCE makes, would call itself.
  if (readBody().foreignCallees.has(asmLabel ?? name)) return undefined;
  // A header's library may not have the function at all, so its users get a copy.
  return isProgram && !attributes?.alwaysInline ? "available_externally" : "internal";
}

/** Whether a function's body is a definition that other files can call. */
export function isExported(unit: Unit, declaration: FunctionDeclaration): boolean {
  if (declaration.static) return false;
  if (isMerged(unit, declaration)) return linkageOfFunction(unit, declaration) === "weak_odr";
  return !declaration.isInlineOnly(unit.scope.isC89);
}

export function linkageOfVariable(unit: Unit, declaration: VariableDeclaration): Linkage {
  const { owner, weak, attributes, initializer } = declaration;
  if (owner && !owner.static && isMerged(unit, owner)) return "linkonce_odr";
  if (declaration.static) return "internal";
  if (weak) return "weak";
  if (attributes?.selectAny) return "weak_odr";
  return attributes?.common && !initializer ? "common" : "external";
}

const STRENGTHS: Partial<Record<Linkage, number>> = {
  available_externally: 0,
  linkonce: 1,
  linkonce_odr: 1,
  weak: 2,
  weak_odr: 2,
  common: 3,
};
const STRONGEST = 4;

/** Which of two definitions of one symbol the linker would keep. It would refuse two strong ones. */
export function chooseDefinition(earlier: Linkage, later: Linkage): "earlier" | "later" | undefined {
  const [first, second] = [STRENGTHS[earlier] ?? STRONGEST, STRENGTHS[later] ?? STRONGEST];
  if (second > first) return "later";
  return second === STRONGEST ? undefined : "earlier";
}
