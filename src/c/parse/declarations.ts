// Declarations at file scope.

import { SourceError } from "../../support/errors.ts";
import { printable } from "../../support/printable.ts";
import { decodeText } from "../../support/text.ts";
import { rvalue } from "../check/conversions.ts";
import { checkMain, checkSpecifiers } from "../check/specifiers.ts";
import { isComplete } from "../constraints.ts";
import { qualify } from "../constructors.ts";
import { spell } from "../spell.ts";
import { truthOf } from "../syntax/constant-operators.ts";
import { evaluate } from "../syntax/evaluate.ts";
import type { Expression, FunctionBody } from "../syntax/tree.ts";
import type { CFunctionType, CType } from "../types.ts";
import { parseAttributes, requestedAlign, startsAttributes } from "./attributes.ts";
import { type Parameters, parseBody } from "./bodies.ts";
import { tolerantly } from "./constants.ts";
import { type Declared, declare, finishParameter, parametersOf, parseDeclarator } from "./declarators.ts";
import type { FunctionDeclaration, VariableDeclaration } from "./entities.ts";
import { parseAssignment, parseTernary, parseText } from "./expressions.ts";
import { addFunction, addVariable, checkAgrees, claimName, initializeStatic } from "./linkage.ts";
import { isUnsupported, type Parser, unsupportedType } from "./parser.ts";
import { parseSpecifiers, type Specifiers, startsType } from "./specifiers.ts";
import { makeTransparent } from "./tags.ts";

/** One declared name. */
export interface Entry extends Declared {
  readonly name: string;
  readonly offset: number;
  readonly storage: string | undefined;
  readonly isInline: boolean;
  readonly asmLabel: string | undefined;
  /** Those of its declarator, if that declares a function. */
  readonly parameters: Parameters | undefined;
  /** Its initialiser, which has been read already if the type was inferred from it. */
  readonly inferredFrom: Expression | undefined;
}

export function parseTranslationUnit(p: Parser): void {
  while (p.token.kind !== "end") {
    if (p.accept(";") || p.accept("__extension__") || skipStaticAssert(p)) continue;
    if (p.accept("asm")) parseFileAssembly(p);
    else if (!startsAttributes(p) || !p.attempt(() => skipAttributeDeclaration(p))) parseDeclaration(p);
  }
}

/** Reads a file that is to be compiled: every body is read at once, and every error is thrown. */
export function parseProgram(p: Parser): void {
  p.isStrict = true;
  try {
    parseTranslationUnit(p);
  } catch (error) {
    throw p.located(error, p.offset);
  }
  for (const variable of p.scope.variables.values()) completeTentative(p, variable);
}

/** A definition with no initialiser may be completed later in the file, and an array is otherwise of one element. */
function completeTentative(p: Parser, variable: VariableDeclaration): void {
  const { name, type, isDefined, definitionOffset } = variable;
  if (!isDefined || isComplete(type) || variable.initializerError) return;
  if (type.kind !== "array") throw p.error(`'${name}' is '${spell(type)}', which has no size`, definitionOffset);
  variable.type = { ...type, length: 1 };
}

function parseFileAssembly(p: Parser): void {
  if (!p.isStrict) {
    p.skipParentheses();
    return;
  }
  p.expect("(");
  p.scope.assembly.push(parseText(p));
  p.expect(")");
}

function skipAttributeDeclaration(p: Parser): true | undefined {
  while (p.is("[") || p.accept("__attribute__")) p.skip();
  return p.accept(";") || undefined;
}

/** Reads a static assertion, if one is at the cursor. In a header it fails only when it is known to be false. */
export function skipStaticAssert(p: Parser): boolean {
  const { offset } = p;
  if (!p.accept("_Static_assert") && !p.accept("static_assert")) return false;
  p.expect("(");
  const holds = tolerantly(p, () => {
    const truth = truthOf(evaluate(rvalue(p, parseTernary(p)), p.target));
    if (truth === undefined) throw p.error("a static assertion needs a constant", offset);
    return truth;
  });
  const message = p.accept(",") ? parseTernary(p) : undefined;
  p.expect(")");
  if (holds !== false) return true;
  const text = message?.kind === "string" ? decodeText(Uint8Array.from(message.units)) : undefined;
  const detail = text === undefined ? "" : `: ${printable(text)}`;
  throw p.error(`this static assertion fails on ${p.target.name}${detail}`, offset);
}

function parseDeclaration(p: Parser): void {
  const specifiers = parseSpecifiers(p);
  if (p.accept(";")) return;
  let isFirst = true;
  do {
    const entry = parseEntry(p, specifiers);
    if (entry.storage === "typedef") addTypedef(p, entry);
    else if (entry.type.kind !== "function") parseVariable(p, entry);
    else if (parseFunction(p, entry, entry.type, isFirst)) return;
    isFirst = false;
  } while (p.accept(","));
  if (!p.accept(";")) throw p.expected("';' after the declaration");
}

export function parseEntry(p: Parser, specifiers: Specifiers): Entry {
  // Microsoft's compiler allows and ignores these, as in `typedef struct s S, __unaligned *PS`.
  while (p.token.kind === "qualifier" && p.target.dataModel.dialect === "msvc") p.next();
  const leading = parseAttributes(p);
  const declarator = parseDeclarator(p, true);
  let trailing = parseAttributes(p, leading);
  let asmLabel: string | undefined;
  if (p.accept("asm")) {
    p.expect("(");
    asmLabel = parseText(p);
    p.expect(")");
    trailing = parseAttributes(p, trailing);
  }
  const { name = "", offset } = declarator;
  const { storage, isInline } = specifiers;
  if (specifiers.isConstexpr && !p.is("=")) throw p.expected("'=' and the value of the constant");
  const declared = declare(p, specifiers, declarator, trailing);
  let { type } = declared;
  let inferredFrom: Expression | undefined;
  if (specifiers.isInferred) {
    if (declarator.steps.length > 0 || !p.accept("="))
      throw p.error("'auto' needs a plain name and an initialiser", offset);
    inferredFrom = rvalue(p, parseAssignment(p));
    type = qualify(inferredFrom.type, { const: type.const, volatile: type.volatile });
  }
  const what = storage === "typedef" ? storage : type.kind === "function" ? "function" : "variable";
  checkSpecifiers(p, specifiers, what, type, offset);
  const parameters = parametersOf(declarator);
  return { name, offset, type, attributes: declared.attributes, storage, isInline, asmLabel, parameters, inferredFrom };
}

/** The type that a typedef's name stands for. */
export function typedefOf(p: Parser, entry: Entry, earlier?: CType): CType {
  const { name, attributes } = entry;
  if (attributes?.transparent) makeTransparent(p, entry.type);
  const type = attributes?.error ? unsupportedType(name, attributes.error) : entry.type;
  const typedefAlign = requestedAlign(attributes) ?? earlier?.typedefAlign;
  return typedefAlign ? { ...type, typedefName: name, typedefAlign } : { ...type, typedefName: name };
}

function addTypedef(p: Parser, entry: Entry): void {
  const { typedefs } = p.scope;
  claimName(p, entry.name, "typedef", entry.offset);
  const earlier = typedefs.get(entry.name);
  if (earlier) checkAgrees(p, entry, earlier);
  typedefs.set(entry.name, typedefOf(p, entry, earlier));
}

function parseVariable(p: Parser, entry: Entry): void {
  const { name, storage, offset, inferredFrom } = entry;
  if (storage === "auto" && p.isStrict) throw p.error("a variable at file scope cannot be auto", offset);
  const variable = addVariable(p, entry);
  const isInitialized = inferredFrom !== undefined || p.accept("=");
  if (isInitialized || (storage !== "extern" && storage !== "register" && !variable.isDefined)) {
    variable.isDefined = true;
    variable.definitionOffset = offset;
  }
  if (!isInitialized) return;
  if (variable.initializer && p.isStrict) throw p.error(`'${name}' is defined twice`, offset);
  initializeStatic(p, variable, inferredFrom);
}

/** Declares a function, reads its body if it has one, and says whether it had. */
function parseFunction(p: Parser, entry: Entry, written: CFunctionType, mayHaveBody: boolean): boolean {
  let { parameters } = entry;
  let type = written;
  if (parameters && type.noPrototype && type.params.length > 0) {
    parameters = parseOldDeclarations(p, parameters);
    type = { ...type, params: parameters.params };
  }
  if (entry.name === "main" && p.isStrict && p.target.platform.libc !== "none")
    checkMain(p, type, entry.isInline, entry.offset);
  const mayBeRedefined = p.scope.functions.get(entry.name)?.isInlineOnly(true) === true;
  const declaration = addFunction(p, entry, type);
  if (!p.is("{") || !mayHaveBody || !parameters) return false;
  // GNU C lets a definition replace one that was only for inlining.
  if (declaration.hasBody && p.isStrict && !mayBeRedefined && !declaration.error)
    throw p.error(`'${entry.name}' is defined twice`, entry.offset);
  if (!entry.isInline && mayBeRedefined) declaration.declaredAs.inline = true;
  declaration.hasBody = true;
  declaration.definitionOffset = entry.offset;
  declaration.readBody = p.isStrict ? readNow(p, declaration, parameters) : readLater(p, declaration, parameters);
  return true;
}

function readLater(p: Parser, declaration: FunctionDeclaration, parameters: Parameters): () => FunctionBody {
  const { index } = p;
  let body: FunctionBody | SourceError | undefined;
  p.skip();
  return () => {
    body ??= tryBody(p.forkAt(index), declaration, parameters);
    if (body instanceof SourceError) throw body;
    return body;
  };
}

/** Headers define many inline functions. One that irsmith cannot compile is an error only if it is used. */
function readNow(p: Parser, declaration: FunctionDeclaration, parameters: Parameters): () => FunctionBody {
  const inner = p.forkAt(p.index);
  const body = tryBody(inner, declaration, parameters);
  if (!(body instanceof SourceError)) {
    p.advance(inner.index - p.index);
    return () => body;
  }
  if (!isUnsupported(body) || !(declaration.static || declaration.isInline)) throw body;
  p.skip();
  return () => {
    throw body;
  };
}

function tryBody(p: Parser, declaration: FunctionDeclaration, parameters: Parameters): FunctionBody | SourceError {
  p.isStrict = true;
  try {
    return parseBody(p, declaration, parameters);
  } catch (error) {
    return p.located(error, p.offset);
  }
}

/** Reads the declarations between a K&R definition's names and its body. */
function parseOldDeclarations(p: Parser, names: Parameters): Parameters {
  const params = [...names.params];
  const mark = p.lengths.length;
  p.parameterLists.push(params);
  while (p.is("register") || startsType(p)) {
    const specifiers = parseSpecifiers(p);
    do {
      const declarator = parseDeclarator(p, true);
      const index = params.findIndex(({ name }) => name === declarator.name);
      if (index < 0) throw p.error(`'${declarator.name}' is not a parameter`, declarator.offset);
      if (params[index] !== names.params[index])
        throw p.error(`'${declarator.name}' is declared twice`, declarator.offset);
      params[index] = finishParameter(p, specifiers, declarator);
    } while (p.accept(","));
    p.expect(";");
  }
  p.parameterLists.pop();
  const untyped = params.find((param, index) => param === names.params[index]);
  if (untyped && p.isStrict && !p.scope.isC89) throw p.error(`the parameter '${untyped.name}' has no type`);
  return { params, lengths: p.takeLengths(mark) };
}
