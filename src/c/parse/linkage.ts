// Functions and variables with linkage: what each declaration adds to the earlier ones (C23 6.2.2 and 6.2.7).
import { SourceError } from "../../support/errors.ts";
import { promoteArgument } from "../check/conversions.ts";
import { isComplete } from "../constraints.ts";
import { spell } from "../spell.ts";
import type { Expression } from "../syntax/tree.ts";
import type { CFunctionType, CType } from "../types.ts";
import { merge, requestedAlign } from "./attributes.ts";
import { areCompatible } from "./compatible.ts";
import { compositeType } from "./composite.ts";
import { measured, tolerantly } from "./constants.ts";
import type { Entry } from "./declarations.ts";
import { type Declaration, FunctionDeclaration, VariableDeclaration } from "./entities.ts";
import { parseInitializer } from "./initializers.ts";
import type { Parser } from "./parser.ts";
import type { Scope } from "./scope.ts";
import { Spellings } from "./spellings.ts";

/** C libraries leave it to the compiler to know that these return twice. */
const RETURNS_TWICE = new Set([
  "setjmp",
  "_setjmp",
  "_setjmpex",
  "sigsetjmp",
  "__sigsetjmp",
  "savectx",
  "vfork",
  "getcontext",
]);

/** Refuses a name that is taken at file scope, unless by the same kind of thing, which may be declared again. */
export function claimName(p: Parser, name: string, kind: ReturnType<Scope["kindOf"]>, offset: number): void {
  const earlier = p.scope.kindOf(name);
  if (earlier === "typedef" || p.scope.predefined.has(name)) p.scope.spellings = new Spellings();
  if (earlier === undefined || earlier === kind) return;
  throw p.error(`'${name}' was already declared as ${earlier === "enum constant" ? "an" : "a"} ${earlier}`, offset);
}

export function checkAgrees(p: Parser, { name, type, offset }: Entry, earlier: CType): void {
  if (measured(p, offset, () => areCompatible(earlier, type, p.target)) !== false) return;
  throw conflict(p, name, type, earlier, offset);
}

function conflict(p: Parser, name: string, type: CType, earlier: CType, offset: number): SourceError {
  const before = spell(earlier.typedefName === name ? { ...earlier, typedefName: undefined } : earlier);
  return p.error(`'${name}' is declared as '${spell(type)}', but was '${before}' before`, offset);
}

/** The earlier declaration of a name with linkage, even one in a block that has ended. */
function earlierDeclaration(p: Parser, { name, offset }: Entry, kind: "function" | "variable") {
  const { functions, variables, blockExterns } = p.scope;
  if (!p.function) claimName(p, name, kind, offset);
  const earlier = functions.get(name) ?? variables.get(name) ?? blockExterns.get(name);
  if (earlier && earlier.kind !== kind) throw p.error(`'${name}' was already declared as a ${earlier.kind}`, offset);
  return earlier;
}

export function addFunction(p: Parser, entry: Entry, written: CFunctionType): FunctionDeclaration {
  const { name, attributes, storage, offset } = entry;
  let type = written.typedefName === undefined ? written : { ...written, typedefName: undefined };
  if (RETURNS_TWICE.has(name)) type = { ...type, returnsTwice: true };

  let declaration = earlierDeclaration(p, entry, "function") as FunctionDeclaration | undefined;
  if (!declaration) {
    declaration = new FunctionDeclaration(name, type, p.source, offset);
  } else if (!declaration.error && !attributes?.error) {
    checkAgrees(p, entry, declaration.type);
    if (p.isStrict) checkOldStyleAgrees(p, entry, type, declaration);
    checkLinkageAgrees(p, entry, declaration);
    declaration.type = compositeFunction(declaration.type, type);
  }
  if (p.function) {
    p.scope.blockExterns.set(name, declaration);
  } else {
    p.scope.functions.set(name, declaration);
    declaration.declaredAs[entry.isInline ? (storage === "extern" ? "externInline" : "inline") : "plain"] = true;
  }
  declaration.importModule ??= attributes?.importModule;
  declaration.importName ??= attributes?.importName;
  addProperties(p, declaration, entry);
  if (p.isStrict && attributes?.overloadable) return storage === "static" ? addOverload(p, entry, type) : declaration;
  if (p.isStrict && type.variadic && type.params.length === 0 && !p.scope.isC23) {
    throw p.error("before C23, '...' needs a parameter before it", offset);
  }
  return declaration;
}

/** The name's own declaration keeps the error, so that only a call can reach an overload. */
function addOverload(p: Parser, entry: Entry, type: CFunctionType): FunctionDeclaration {
  const { name, attributes, offset } = entry;
  const overloads = p.scope.overloads.get(name) ?? [];
  let declaration = overloads.find((other) => areCompatible(other.type, type, p.target));
  if (!declaration) {
    declaration = new FunctionDeclaration(name, type, p.source, offset);
    p.scope.overloads.set(name, [...overloads, declaration]);
  }
  addProperties(p, declaration, { ...entry, attributes: { ...attributes, offset, error: undefined } });
  return declaration;
}

/** A function with no prototype gets promoted arguments, so a prototype of it must expect those (C17 6.7.6.3). */
function checkOldStyleAgrees(p: Parser, entry: Entry, type: CFunctionType, earlier: FunctionDeclaration): void {
  if (!type.noPrototype === !earlier.type.noPrototype) return;
  const [old, full] = type.noPrototype ? [type, earlier.type] : [earlier.type, type];
  const isDefinition = type.noPrototype ? p.is("{") : earlier.hasBody;
  const isPromoted = ({ type: param }: { type: CType }) => {
    const value: Expression = { kind: "placeholder", type: param, offset: entry.offset, isLvalue: false };
    return param.kind === "enum" || promoteArgument(p, value) === value;
  };
  const agrees = isDefinition
    ? old.params.length === full.params.length
    : !full.variadic && full.params.every(isPromoted);
  if (!agrees) throw conflict(p, entry.name, type, earlier.type, entry.offset);
}

function checkLinkageAgrees(p: Parser, { name, type, storage, offset }: Entry, earlier: Declaration<CType>): void {
  if (!p.isStrict) return;
  if (storage === "static" && !earlier.static) throw p.error(`'${name}' is static here, but was not before`, offset);
  if (storage === undefined && earlier.static && type.kind !== "function") {
    throw p.error(`'${name}' was static before, but is not here`, offset);
  }
}

/** What two declarations of one function say between them. */
function compositeFunction(earlier: CFunctionType, later: CFunctionType): CFunctionType {
  const isLaterFuller = earlier.noPrototype && (!later.noPrototype || later.params.length > 0);
  const [fuller, other] = isLaterFuller ? [later, earlier] : [earlier, later];
  const params = fuller.params.map((param, index) => {
    const twin = other.params[index];
    return twin ? { ...param, name: param.name ?? twin.name, nonnull: param.nonnull ?? twin.nonnull } : param;
  });
  const returns = other.returns.kind === "unsupported" ? other.returns : compositeType(fuller.returns, other.returns);
  return { ...other, ...fuller, noPrototype: fuller.noPrototype, params, returns };
}

export function addVariable(p: Parser, entry: Entry): VariableDeclaration {
  const { name, type, attributes, storage, offset } = entry;
  let declaration = earlierDeclaration(p, entry, "variable") as VariableDeclaration | undefined;
  if (declaration) {
    checkAgrees(p, entry, declaration.type);
    checkLinkageAgrees(p, entry, declaration);
    if (p.isStrict && declaration.threadLocal !== !!attributes?.threadLocal) {
      throw p.error(`'${name}' is thread-local in one declaration, but not in another`, offset);
    }
    const isSized = type.kind === "array" && isComplete(type);
    declaration.type = isSized ? compositeType(type, declaration.type) : compositeType(declaration.type, type);
  } else {
    declaration = new VariableDeclaration(name, type, p.source, offset);
  }
  if (p.function) p.scope.blockExterns.set(name, declaration);
  else p.scope.variables.set(name, declaration);
  addProperties(p, declaration, entry);
  if (storage === "register") declaration.error = p.unsupported("a variable in a register", offset);
  return declaration;
}

/** Adds what a declaration says beside the type. */
export function addProperties(p: Parser, declaration: FunctionDeclaration | VariableDeclaration, entry: Entry): void {
  const { name, storage, asmLabel, attributes } = entry;
  const isInBlock = p.function !== undefined && storage === "static";
  const { renamed, weak } = p.scope.directives;
  declaration.asmLabel = asmLabel ?? declaration.asmLabel ?? (isInBlock ? undefined : renamed.get(name));
  declaration.static ||= storage === "static";
  declaration.weak ||= attributes?.weak ?? (!isInBlock && weak.has(name));
  if (!attributes) return;
  declaration.attributes = merge(declaration.attributes, attributes);
  declaration.align = requestedAlign(declaration.attributes);
  declaration.dllimport ||= attributes.dllimport ?? false;
  declaration.error ??= attributes.error;
  if (declaration.kind === "variable") declaration.threadLocal ||= attributes.threadLocal ?? false;
}

/** Reads the initialiser of a variable with static storage, after its "=". */
export function initializeStatic(p: Parser, variable: VariableDeclaration, first: Expression | undefined): void {
  const result = tolerantly(p, () => parseInitializer(p, variable.type, true, first));
  if (result instanceof SourceError) {
    variable.initializerError = result;
  } else {
    variable.type = result.type;
    variable.initializer = result.initializer;
  }
}
