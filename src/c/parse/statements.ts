// Statements (C23 6.8).
import { assignable, condition, convert, promote, quoted, rvalue } from "../check/conversions.ts";
import { c } from "../constructors.ts";
import { sizeOf } from "../layout.ts";
import {
  type Block,
  type Expression,
  type If,
  type Label,
  localVariable,
  type Region,
  type Return,
  type Statement,
  type SwitchCase,
} from "../syntax/tree.ts";
import { isInteger } from "../types.ts";
import { parseAssembly } from "./assembly.ts";
import { parseAttributes, startsAttributes } from "./attributes.ts";
import type { OpenFunction, OpenSwitch } from "./bodies.ts";
import { requireInteger } from "./constants.ts";
import { parseExpression, parseTernary } from "./expressions.ts";
import { parseLocalDeclaration, startsDeclaration } from "./locals.ts";
import type { Parser } from "./parser.ts";

/** Reads up to the brace that ends a block, adding to `body`. What follows a cleanup goes inside that statement. */
export function parseBlockItems(p: Parser, body: Statement[] = []): Statement[] {
  return parseItemsUntil(p, body, "}");
}

/** Reads the statements of a macro, up to the end of the text. The last may lack its ";". */
export function parseLoneStatements(p: Parser, body: Statement[]): Statement[] {
  return parseItemsUntil(p, body, "");
}

function parseItemsUntil(p: Parser, body: Statement[], closer: string): Statement[] {
  const items = startItems(p, body);
  while (p.token.text !== closer) {
    const { kind, text } = p.token;
    if (kind === "end") throw p.expected("'}'");
    if (startsLabel(p)) items.current.push(parseLabel(p));
    else if (text === "__label__") parseLocalLabels(p);
    else if (startsDeclaration(p)) parseLocalDeclaration(p, items);
    else items.current.push(parseUnlabelled(p));
  }
  finishItems(p, items);
  return body;
}

/** Where the statements of a block go. A declaration with a cleanup starts a new list. */
export interface Items {
  current: Statement[];
  cleanups: number;
  /** The region around the block. */
  readonly region: Region | undefined;
}

function startItems(p: Parser, body: Statement[]): Items {
  return { current: body, cleanups: 0, region: p.openFunction.jumps.region };
}

function finishItems(p: Parser, { cleanups, region }: Items): void {
  for (let count = 0; count < cleanups; count++) p.leave();
  p.openFunction.jumps.region = region;
}

function parseBlock(p: Parser): Block {
  const { offset } = p;
  p.expect("{");
  p.blocks.enter();
  const body = parseBlockItems(p);
  p.blocks.leave();
  p.expect("}");
  return { kind: "block", offset, body };
}

/** GNU's `({ ... })`, from its brace. */
export function parseStatementExpression(p: Parser): Expression {
  const { offset } = p;
  if (!p.function) throw p.error("a statement expression must be inside a function");
  const { jumps } = p.function;
  const outer = jumps.region;
  jumps.region = { outer, description: "a statement expression", hasCleanup: false };
  const body = parseBlock(p);
  jumps.region = outer;

  let list = body.body as Statement[];
  for (let inner = list.at(-1); inner?.kind === "cleanup"; inner = list.at(-1)) list = inner.body as Statement[];
  const index = list.findLastIndex((statement) => !isEmpty(statement));
  const last = list[index];
  const value = last?.kind === "expression" ? last.value : undefined;
  if (!value || value.type.kind === "void")
    return { kind: "statements", type: c.void, offset, body, result: undefined };
  const { type } = value;
  const result = localVariable("", type, offset);
  const part = { start: 0, bits: sizeOf(type, p.target) * 8, isBitField: false, type, value, constant: undefined };
  list[index] = { kind: "declaration", offset: last.offset, variable: result, initializer: [part] };
  return { kind: "statements", type, offset, body, result };
}

const NOTHING: readonly Statement[] = [];

function isEmpty(statement: Statement): boolean {
  return statement.kind === "block" && statement.body === NOTHING;
}

function parseLocalLabels(p: Parser): void {
  p.next();
  do {
    const name = p.expectName("the name of a label");
    p.blocks.labels.declare(name, p.openFunction.jumps.declare(name));
  } while (p.accept(","));
  p.endStatement();
}

function startsLabel(p: Parser): boolean {
  const { kind, text } = p.token;
  return kind === "name" ? p.peek().text === ":" : text === "case" || text === "default";
}

/** Labels are statements of their own, so that a long run of cases does not nest. */
function parseLabel(p: Parser): Statement {
  const { offset } = p;
  if (p.token.kind !== "name") return { kind: "label", offset, label: parseCase(p), isCase: true };
  const { jumps } = p.openFunction;
  const label = jumps.read();
  jumps.define(label, offset);
  p.next();
  parseAttributes(p, undefined, "__attribute__");
  return { kind: "label", offset, label, isCase: false };
}

function parseCase(p: Parser): Label {
  const { offset } = p;
  const { jumps, switch: open } = p.openFunction;
  const keyword = p.next().text;
  if (!open) throw p.error(`this '${keyword}' is not in a switch`, offset);
  const label = jumps.unnamed(`switch.${keyword}`);
  if (label.region !== open.exit.region)
    throw p.error(`the switch would jump into ${label.region?.description}`, offset);
  if (keyword === "default") {
    if (open.otherwise) throw p.error("this switch has a 'default' already", offset);
    open.otherwise = label;
  } else {
    const bound = () => {
      const value = rvalue(p, parseTernary(p));
      return requireInteger(p, isInteger(value.type) ? convert(p, value, open.type) : value);
    };
    const low = bound();
    const high = p.accept("...") ? bound() : low;
    if (low <= high) open.cases.push({ low, high, label, offset });
  }
  p.expect(":");
  return label;
}

/** The body of an `if`, a loop or a `switch`. Since C99 it is a block, even with no braces (C23 6.8.5 and 6.8.6). */
function parseStatement(p: Parser): Statement {
  if (p.scope.isC89) return parseLabelled(p);
  p.blocks.enter();
  const statement = parseLabelled(p);
  p.blocks.leave();
  return statement;
}

function parseLabelled(p: Parser): Statement {
  if (!startsLabel(p)) return parseUnlabelled(p);
  const { offset } = p;
  const body: Statement[] = [];
  while (startsLabel(p)) body.push(parseLabel(p));
  body.push(parseUnlabelled(p));
  return { kind: "block", offset, body };
}

/** Reads what follows a statement's keyword. */
type Reader = (p: Parser, open: OpenFunction, offset: number) => Statement;

const READERS: Record<string, Reader> = {
  if: parseIf,
  while: parseWhile,
  do: parseDo,
  for: parseFor,
  switch: parseSwitch,
  goto: parseGoto,
  return: parseReturn,
  asm: parseAssembly,
  break: (p, open, offset) => jump(p, open.breakTo, "this 'break' is not in the body of a loop or a switch", offset),
  continue: (p, open, offset) => jump(p, open.continueTo, "this 'continue' is not in the body of a loop", offset),
};

const BY_KEYWORD = new Map(Object.entries(READERS));

/** Whether a statement other than an expression starts at the cursor. */
export function startsStatement(p: Parser): boolean {
  return p.is("{") || p.is(";") || (p.token.kind === "keyword" && BY_KEYWORD.has(p.token.text));
}

function parseUnlabelled(p: Parser): Statement {
  if (startsAttributes(p) && parseAttributes(p)?.mustTail) return parseTailCall(p);
  const { offset } = p;
  const { kind, text } = p.token;
  if (p.accept(";")) return { kind: "block", offset, body: NOTHING };
  const parse = kind === "keyword" ? BY_KEYWORD.get(text) : undefined;
  if (!parse && text !== "{") {
    const value = rvalue(p, parseExpression(p));
    p.endStatement();
    return { kind: "expression", offset, value };
  }
  p.enter();
  let statement: Statement;
  if (parse) {
    p.next();
    // Since C99 each of these is a block too. A `for` may declare its counter in GNU C89, so it always is one.
    const isBlock = !p.scope.isC89 || text === "for";
    if (isBlock) p.blocks.enter();
    statement = parse(p, p.openFunction, offset);
    if (isBlock) p.blocks.leave();
  } else {
    statement = parseBlock(p);
  }
  p.leave();
  return statement;
}

function parseTailCall(p: Parser): Statement {
  const { offset } = p;
  const statement = p.accept("return") ? parseReturn(p, p.openFunction, offset) : undefined;
  if (statement?.value?.kind !== "call")
    throw p.error("musttail needs a 'return' of a call, with no conversion", offset);
  for (let { region } = p.openFunction.jumps; region; region = region.outer) {
    if (region.hasCleanup) throw p.error(`a tail call cannot leave ${region.description}`, offset);
  }
  p.openFunction.hasTailCall = true;
  return { ...statement, isTailCall: true };
}

function parseCondition(p: Parser): Expression {
  p.expect("(");
  const test = condition(p, parseExpression(p));
  p.expect(")");
  return test;
}

function parseIf(p: Parser, _: OpenFunction, offset: number): Statement {
  const arms: If["arms"] = [];
  do {
    arms.push({ condition: parseCondition(p), body: parseStatement(p) });
    if (!p.accept("else")) return { kind: "if", offset, arms, otherwise: undefined };
  } while (p.accept("if"));
  return { kind: "if", offset, arms, otherwise: parseStatement(p) };
}

/** Runs `read` with other targets for `break` and `continue`. */
function withJumps<T>(open: OpenFunction, exit: Label | undefined, next: Label | undefined, read: () => T): T {
  const { breakTo, continueTo } = open;
  open.breakTo = exit;
  open.continueTo = next;
  const result = read();
  open.breakTo = breakTo;
  open.continueTo = continueTo;
  return result;
}

/** In a loop's condition or step, GCC and Clang take a `break` to leave different loops, so it is refused. */
function inLoopHeader<T>(open: OpenFunction, read: () => T): T {
  return withJumps(open, undefined, undefined, read);
}

function parseLoopBody(p: Parser, open: OpenFunction) {
  const exit = open.jumps.unnamed("loop.end");
  const next = open.jumps.unnamed("loop.next");
  return { body: withJumps(open, exit, next, () => parseStatement(p)), exit, next };
}

function parseWhile(p: Parser, open: OpenFunction, offset: number): Statement {
  const test = inLoopHeader(open, () => parseCondition(p));
  const { body, exit, next } = parseLoopBody(p, open);
  return { kind: "loop", offset, condition: test, step: undefined, body, testsFirst: true, exit, next };
}

function parseDo(p: Parser, open: OpenFunction, offset: number): Statement {
  const { body, exit, next } = parseLoopBody(p, open);
  p.expect("while");
  const test = inLoopHeader(open, () => parseCondition(p));
  p.endStatement();
  return { kind: "loop", offset, condition: test, step: undefined, body, testsFirst: false, exit, next };
}

function parseFor(p: Parser, open: OpenFunction, offset: number): Statement {
  const statements: Statement[] = [];
  const items = startItems(p, statements);
  p.expect("(");
  if (startsDeclaration(p)) {
    parseLocalDeclaration(p, items);
  } else {
    if (!p.is(";")) statements.push({ kind: "expression", offset: p.offset, value: rvalue(p, parseExpression(p)) });
    p.expect(";");
  }
  const test = p.is(";") ? undefined : inLoopHeader(open, () => condition(p, parseExpression(p)));
  p.expect(";");
  const step = p.is(")") ? undefined : inLoopHeader(open, () => rvalue(p, parseExpression(p)));
  p.expect(")");
  const { body, exit, next } = parseLoopBody(p, open);
  items.current.push({ kind: "loop", offset, condition: test, step, body, testsFirst: true, exit, next });
  finishItems(p, items);
  return { kind: "block", offset, body: statements };
}

function parseSwitch(p: Parser, open: OpenFunction, offset: number): Statement {
  p.expect("(");
  const value = promote(p, rvalue(p, parseExpression(p)));
  if (!isInteger(value.type)) throw p.error(`a switch needs an integer, but this is ${quoted(value)}`, value.offset);
  p.expect(")");
  const { breakTo, switch: outer } = open;
  const exit = open.jumps.unnamed("switch.end");
  const own: OpenSwitch = { type: value.type, cases: [], exit, otherwise: undefined };
  open.breakTo = exit;
  open.switch = own;
  const body = parseStatement(p);
  open.breakTo = breakTo;
  open.switch = outer;
  checkDistinct(p, own.cases);
  return { kind: "switch", offset, value, cases: own.cases, otherwise: own.otherwise, body, exit };
}

function checkDistinct(p: Parser, cases: readonly SwitchCase[]): void {
  const sorted = cases.toSorted((a, b) => Number(a.low - b.low));
  for (let index = 1; index < sorted.length; index++) {
    const [before, next] = [sorted[index - 1], sorted[index]];
    if (next.low > before.high) continue;
    throw p.error(`this switch has a case for ${next.low} already`, Math.max(before.offset, next.offset));
  }
}

function jump(p: Parser, label: Label | undefined, problem: string, offset: number): Statement {
  if (!label) throw p.error(problem, offset);
  p.endStatement();
  return { kind: "goto", offset, label };
}

function parseGoto(p: Parser, { jumps }: OpenFunction, offset: number): Statement {
  if (p.accept("*")) {
    const address = assignable(p, parseExpression(p), c.voidPointer, "a computed goto");
    p.endStatement();
    jumps.addComputed(offset);
    return { kind: "computed goto", offset, address };
  }
  const label = jumps.read();
  p.endStatement();
  jumps.add(label, offset);
  return { kind: "goto", offset, label };
}

function parseReturn(p: Parser, { declaration }: OpenFunction, offset: number): Return {
  if (!declaration) throw p.unsupported("a 'return' in a macro", offset);
  const { name, type } = declaration;
  const isVoid = type.returns.kind === "void";
  let value = p.is(";") ? undefined : rvalue(p, parseExpression(p));
  p.endStatement();
  if (!value) {
    if (!isVoid && !p.scope.isC89) throw p.error(`'${name}' must return a value`, offset);
  } else if (!isVoid) {
    value = assignable(p, value, type.returns, `the result of '${name}'`);
  } else if (value.type.kind !== "void") {
    throw p.error(`'${name}' returns void, so it cannot return a value`, value.offset);
  }
  return { kind: "return", offset, value, isTailCall: false };
}
