// Declarations at file scope, and what each adds to the header's tables.
import { SourceError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import { spell } from "../spell.ts";
import { type CFunctionType, type CType, isInteger, isRecord } from "../types.ts";
import { convert, truthOf } from "./arithmetic.ts";
import { parseAttributes, requestedAlign } from "./attributes.ts";
import { areCompatible } from "./compatible.ts";
import { type Declared, declare, finishParameter, parseDeclarator } from "./declarators.ts";
import { type Declaration, FunctionDeclaration, VariableDeclaration } from "./entities.ts";
import { measured, parseConditional, parseString } from "./expressions.ts";
import { type Parser, unsupportedType } from "./parser.ts";
import type { Scope } from "./scope.ts";
import { parseSpecifiers, type Specifiers, startsType } from "./specifiers.ts";
import { Spellings } from "./spellings.ts";
import { makeTransparent } from "./tags.ts";

/** One declared name. */
interface Entry extends Declared {
  readonly name: string;
  readonly offset: number;
  readonly storage: string | undefined;
  readonly asmLabel: string | undefined;
}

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

export function parseTranslationUnit(p: Parser): void {
  while (p.token.kind !== "end") {
    if (p.accept(";") || p.accept("__extension__") || skipStaticAssert(p)) continue;
    if (p.accept("asm")) {
      p.skipParentheses();
      continue;
    }
    if (!p.is("[") || !p.attempt(() => skipAttributeDeclaration(p))) parseDeclaration(p);
  }
}

function skipAttributeDeclaration(p: Parser): true | undefined {
  p.skip();
  return p.accept(";") || undefined;
}

/** Reads a static assertion, if one is at the cursor. It fails only when it is known to be false. */
export function skipStaticAssert(p: Parser): boolean {
  const { offset } = p;
  if (!p.accept("_Static_assert") && !p.accept("static_assert")) return false;
  p.expect("(");
  const holds = truthOf(parseConditional(p));
  const message = p.accept(",") ? parseConditional(p).bytes : undefined;
  p.expect(")");
  if (holds !== false) return true;
  const detail = message ? `: ${decodeText(message).replace(/\p{Cc}/gu, "?")}` : "";
  throw p.error(`this static assertion fails on ${p.target.name}${detail}`, offset);
}

function parseDeclaration(p: Parser): void {
  const specifiers = parseSpecifiers(p);
  if (p.accept(";")) return;
  do {
    const entry = parseEntry(p, specifiers);
    if (entry.storage === "typedef") {
      addTypedef(p, entry);
    } else if (entry.type.kind !== "function") {
      addVariable(p, entry);
    } else {
      const isOldDefinition = entry.type.noPrototype && entry.type.params.length > 0;
      const declaration = addFunction(p, entry, isOldDefinition ? parseOldDeclarations(p, entry.type) : entry.type);
      if (p.is("{")) {
        declaration.hasBody = true;
        p.skip();
        return;
      }
    }
  } while (p.accept(","));
  if (!p.accept(";")) throw p.expected("';' after the declaration");
}

function parseEntry(p: Parser, specifiers: Specifiers): Entry {
  // Microsoft's compiler allows and ignores these, as in `typedef struct s S, __unaligned *PS`.
  while (p.token.kind === "qualifier" && p.target.environment === "msvc") p.next();
  const leading = parseAttributes(p);
  const declarator = parseDeclarator(p, true);
  let trailing = parseAttributes(p, leading);
  let asmLabel: string | undefined;
  if (p.accept("asm")) {
    p.expect("(");
    asmLabel = decodeText(parseString(p));
    p.expect(")");
    trailing = parseAttributes(p, trailing);
  }
  const { type, attributes } = declare(p, specifiers, declarator, trailing);
  const { name = "", offset } = declarator;
  return { name, offset, type, attributes, storage: specifiers.storage, asmLabel };
}

/** Reads the declarations between a K&R definition's names and its body. */
function parseOldDeclarations(p: Parser, type: CFunctionType): CFunctionType {
  const params = new Map(type.params.map((param) => [param.name, param]));
  p.parameterLists.push([...type.params]);
  while (p.is("register") || startsType(p)) {
    const specifiers = parseSpecifiers(p);
    do {
      const declarator = parseDeclarator(p, true);
      if (!params.has(declarator.name)) throw p.error(`'${declarator.name}' is not a parameter`, declarator.offset);
      params.set(declarator.name, finishParameter(p, specifiers, declarator));
    } while (p.accept(","));
    p.expect(";");
  }
  p.parameterLists.pop();
  return { ...type, params: [...params.values()] };
}

/** Refuses a name that is taken, unless by the same kind of thing, which may be declared again. */
export function claimName(p: Parser, name: string, kind: ReturnType<Scope["kindOf"]>, offset: number): void {
  const earlier = p.scope.kindOf(name);
  if (earlier === "typedef" || p.scope.predefined.has(name)) p.scope.spellings = new Spellings();
  if (earlier === undefined || earlier === kind) return;
  throw p.error(`'${name}' was already declared as ${earlier === "enum constant" ? "an" : "a"} ${earlier}`, offset);
}

function checkAgrees(p: Parser, { name, type, offset }: Entry, earlier: CType): void {
  if (measured(p, offset, () => areCompatible(earlier, type, p.target)) !== false) return;
  const before = spell(earlier.typedefName === name ? { ...earlier, typedefName: undefined } : earlier);
  throw p.error(`'${name}' is declared as '${spell(type)}', but was '${before}' before`, offset);
}

function addTypedef(p: Parser, entry: Entry): void {
  const { name, attributes, offset } = entry;
  const { typedefs } = p.scope;
  claimName(p, name, "typedef", offset);
  const earlier = typedefs.get(name);
  if (earlier) checkAgrees(p, entry, earlier);
  if (attributes?.transparent) makeTransparent(p, entry.type);
  const type = attributes?.error ? unsupportedType(name, attributes.error) : entry.type;
  const typedefAlign = requestedAlign(attributes) ?? earlier?.typedefAlign;
  typedefs.set(name, typedefAlign ? { ...type, typedefName: name, typedefAlign } : { ...type, typedefName: name });
}

function addFunction(p: Parser, entry: Entry, written: CFunctionType): FunctionDeclaration {
  const { name, attributes, offset } = entry;
  let type = written.typedefName === undefined ? written : { ...written, typedefName: undefined };
  if (RETURNS_TWICE.has(name)) type = { ...type, returnsTwice: true };
  claimName(p, name, "function", offset);

  let declaration = p.scope.functions.get(name);
  if (!declaration) {
    declaration = new FunctionDeclaration(name, type, p.source, offset);
    p.scope.functions.set(name, declaration);
  } else if (!declaration.error && !attributes?.error) {
    checkAgrees(p, entry, declaration.type);
    declaration.type = compositeFunction(declaration.type, type);
  }
  declaration.importModule ??= attributes?.importModule;
  declaration.importName ??= attributes?.importName;
  addLinkage(p, declaration, entry);
  return declaration;
}

/** What two declarations of one function say between them. */
function compositeFunction(earlier: CFunctionType, later: CFunctionType): CFunctionType {
  const isLaterFuller = earlier.noPrototype && (!later.noPrototype || later.params.length > 0);
  const [fuller, other] = isLaterFuller ? [later, earlier] : [earlier, later];
  const params = fuller.params.map((param, index) => {
    const twin = other.params[index];
    return twin ? { ...param, name: param.name ?? twin.name, nonnull: param.nonnull ?? twin.nonnull } : param;
  });
  const returns = other.returns.kind === "unsupported" ? other.returns : fuller.returns;
  return { ...other, ...fuller, noPrototype: fuller.noPrototype, params, returns };
}

function addVariable(p: Parser, entry: Entry): void {
  const { name, type, attributes, offset } = entry;
  claimName(p, name, "variable", offset);
  let declaration = p.scope.variables.get(name);
  if (declaration) {
    checkAgrees(p, entry, declaration.type);
    if (type.kind === "array" && type.length !== undefined) declaration.type = type;
  } else {
    declaration = new VariableDeclaration(name, type, p.source, offset);
    p.scope.variables.set(name, declaration);
  }
  declaration.threadLocal ||= attributes?.threadLocal ?? false;
  declaration.align = requestedAlign(attributes) ?? declaration.align;
  addLinkage(p, declaration, entry);
  if (entry.storage === "register") declaration.error = p.error("a variable in a register is not supported", offset);
  if (p.accept("=")) parseInitializer(p, declaration);
}

function addLinkage(p: Parser, declaration: Declaration<CType>, { name, storage, asmLabel, attributes }: Entry): void {
  const { renamed, weak } = p.scope.directives;
  declaration.asmLabel = asmLabel ?? declaration.asmLabel ?? renamed.get(name);
  declaration.static ||= storage === "static";
  declaration.weak ||= attributes?.weak ?? weak.has(name);
  declaration.dllimport ||= attributes?.dllimport ?? false;
  declaration.error ??= attributes?.error;
}

/** Skips an initialiser, keeping what later constants may need: a `const` number's value, or an array's length. */
function parseInitializer(p: Parser, variable: VariableDeclaration): void {
  const { name, type } = variable;
  const isOpenArray = type.kind === "array" && type.length === undefined;
  if (p.is("{")) {
    const length = isOpenArray ? countElements(p, type.element) : undefined;
    if (isOpenArray && length !== undefined) variable.type = { ...type, length };
  } else if (isOpenArray || (type.const && (isInteger(type) || type.kind === "float"))) {
    const operand = p.attempt(() => {
      const result = measured(p, p.offset, () => parseConditional(p));
      return result instanceof SourceError ? undefined : result;
    });
    const value = operand && !isOpenArray ? measured(p, p.offset, () => convert(operand, type, p.target)) : undefined;
    if (value && !(value instanceof SourceError)) p.scope.initialValues.set(name, value);
    if (isOpenArray && operand?.type.kind === "array") variable.type = { ...type, length: operand.type.length };
  }
  while (!p.is(",") && !p.is(";") && p.token.kind !== "end") p.skip();
}

/** The number of items in the braces at the cursor, unless designators or left-out braces make that hard to tell. */
function countElements(p: Parser, element: CType): number | undefined {
  const needsBraces = isRecord(element) || element.kind === "array" || element.kind === "vector";
  let count: number | undefined = 0;
  p.expect("{");
  while (!p.accept("}")) {
    const isOneElement =
      !p.is("[") && (needsBraces ? p.is("{") : p.token.kind !== "string" || element.kind === "pointer");
    count = count !== undefined && isOneElement ? count + 1 : undefined;
    while (!p.is("}") && !p.accept(",")) p.skip();
  }
  return count;
}
