// Declarations inside a function.
import { call } from "../check/calls.ts";
import { concrete, pointerTo } from "../check/conversions.ts";
import { isComplete } from "../constraints.ts";
import { spell } from "../spell.ts";
import {
  type Declaration,
  type Expression,
  hasVariableSize,
  isVariablyModified,
  type LocalVariable,
  localVariable,
  type Statement,
} from "../syntax/tree.ts";
import { requestedAlign, startsAttributes } from "./attributes.ts";
import type { Meaning } from "./block-scopes.ts";
import { areCompatible } from "./compatible.ts";
import { type Entry, parseEntry, skipStaticAssert, typedefOf } from "./declarations.ts";
import { VariableDeclaration } from "./entities.ts";
import { COMPLEX_PART, useName } from "./expressions.ts";
import { parseInitializer } from "./initializers.ts";
import { addFunction, addProperties, addVariable, initializeStatic } from "./linkage.ts";
import type { Parser } from "./parser.ts";
import { parseSpecifiers, startsType } from "./specifiers.ts";
import type { Items } from "./statements.ts";

/** C23's keywords, which older code may use as names. */
const DECLARATION_WORDS = new Set(["alignas", "thread_local", "constexpr", "static_assert"]);

export function startsDeclaration(p: Parser): boolean {
  const { kind, text } = p.token;
  if (kind === "keyword") return text === "_Static_assert";
  if (text === "__extension__" || startsAttributes(p)) {
    // Statements can start with these too, so what follows them decides.
    const state = p.save();
    while (p.is("__extension__") || startsAttributes(p)) {
      if (p.is("[") || ["__attribute__", "__declspec"].includes(p.next().text)) p.skip();
    }
    const starts = startsDeclaration(p);
    p.restore(state);
    return starts;
  }
  if (kind === "storage" || startsType(p)) return true;
  if (kind !== "name") return false;
  // Two names in a row can only be a declaration, whose type is unknown.
  if (p.peek().kind !== "name" && !DECLARATION_WORDS.has(text)) return false;
  return !p.blocks.names.find(text) && !p.scope.kindOf(text) && !COMPLEX_PART.test(text);
}

/** Gives a name its meaning in the innermost block. */
export function declareLocally(p: Parser, name: string, meaning: Meaning, offset: number): void {
  const earlier = p.blocks.names.findInInnermost(name);
  const isSameType = earlier?.kind === "typedef" && meaning.kind === "typedef";
  if (earlier && earlier !== meaning && !(isSameType && areCompatible(earlier.type, meaning.type, p.target))) {
    throw p.error(`'${name}' is already declared in this block`, offset);
  }
  p.blocks.names.declare(name, meaning);
}

export function parseLocalDeclaration(p: Parser, items: Items): void {
  if (skipStaticAssert(p)) {
    p.expect(";");
    return;
  }
  const mark = p.lengths.length;
  const specifiers = parseSpecifiers(p);
  if (!p.is(";")) {
    do {
      const entry = parseEntry(p, specifiers);
      for (const value of p.takeLengths(mark)) items.current.push({ kind: "expression", offset: entry.offset, value });
      declareEntry(p, entry, items);
    } while (p.accept(","));
  }
  p.takeLengths(mark);
  p.endStatement("';' after the declaration");
}

function declareEntry(p: Parser, entry: Entry, items: Items): void {
  const { name, type, storage, offset } = entry;
  const { jumps } = p.openFunction;
  if (isVariablyModified(type)) {
    if (storage === "extern" || (storage === "static" && hasVariableSize(type))) {
      throw p.error(`'${name}' is ${storage}, so its type cannot have a variable length`, offset);
    }
    jumps.region = { outer: jumps.region, description: `the scope of '${name}'`, hasCleanup: false };
  }
  if (storage === "typedef") {
    declareLocally(p, name, { kind: "typedef", type: typedefOf(p, entry) }, offset);
  } else if (type.kind === "function") {
    if (p.is("{")) throw p.unsupported("a function inside a function", offset);
    if (storage && storage !== "extern") throw p.error(`a function in a block cannot be ${storage}`, offset);
    declareLocally(p, name, addFunction(p, entry, type), offset);
  } else if (storage === "extern") {
    if (p.is("=")) throw p.error("an extern variable in a block cannot have an initialiser");
    declareLocally(p, name, addVariable(p, entry), offset);
  } else if (storage === "static") {
    items.current.push({ kind: "static", offset, variable: parseStatic(p, entry) });
  } else {
    parseAutomatic(p, entry, items);
  }
}

function checkSized(p: Parser, { name, type }: LocalVariable | VariableDeclaration, offset: number): void {
  if (!isComplete(type)) throw p.error(`'${name}' is '${spell(type)}', which has no size`, offset);
}

function parseStatic(p: Parser, entry: Entry): VariableDeclaration {
  const variable = new VariableDeclaration(entry.name, concrete(entry.type, p.target), p.source, entry.offset);
  variable.owner = p.openFunction.declaration;
  variable.isDefined = true;
  addProperties(p, variable, entry);
  declareLocally(p, entry.name, variable, entry.offset);
  if (entry.inferredFrom || p.accept("=")) initializeStatic(p, variable, entry.inferredFrom);
  checkSized(p, variable, entry.offset);
  if (variable.attributes?.used) p.openFunction.usedStatics.push(variable);
  return variable;
}

function parseAutomatic(p: Parser, entry: Entry, items: Items): void {
  const { name, storage, attributes, offset } = entry;
  if (attributes?.threadLocal) throw p.error("a thread-local variable in a block must be static or extern", offset);
  const variable = localVariable(name, concrete(entry.type, p.target), offset);
  variable.align = requestedAlign(attributes);
  if (storage === "register") {
    variable.isRegister = true;
    variable.register = entry.asmLabel;
  }
  declareLocally(p, name, variable, offset);
  if (entry.inferredFrom || p.accept("=")) {
    const { type, initializer } = parseInitializer(p, variable.type, false, entry.inferredFrom);
    variable.type = type;
    variable.initializer = initializer;
  }
  checkSized(p, variable, offset);

  const declaration: Declaration = { kind: "declaration", offset, variable, initializer: variable.initializer };
  if (attributes?.cleanup === undefined && !hasVariableSize(variable.type)) {
    items.current.push(declaration);
    return;
  }
  const { jumps } = p.openFunction;
  const region = { outer: jumps.region, description: `the scope of '${name}'`, hasCleanup: true };
  const body: Statement[] = [];
  const cleanup = attributes?.cleanup === undefined ? undefined : cleanupCall(p, attributes.cleanup, variable);
  items.current.push({ kind: "cleanup", offset, declaration, call: cleanup, region, body });
  jumps.region = region;
  items.current = body;
  items.cleanups++;
  p.enter();
}

function cleanupCall(p: Parser, name: string, variable: LocalVariable): Expression {
  const { type, offset } = variable;
  const callee = useName(p, name, offset);
  if (callee?.kind !== "function") throw p.error(`the cleanup '${name}' is not a function`, offset);
  const operand: Expression = { kind: "variable", type, offset, variable };
  return call(p, callee, [{ kind: "address", type: pointerTo(p, type), offset, operand }], offset);
}
