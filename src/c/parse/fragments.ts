// Pieces of C that stand alone, such as the expansion of a macro with its arguments bound.
import { SourceError } from "../../support/errors.ts";
import { rvalue } from "../check/conversions.ts";
import { c } from "../constructors.ts";
import type { Expression, Initializer, Label, Statement } from "../syntax/tree.ts";
import type { CType } from "../types.ts";
import { OpenFunction } from "./bodies.ts";
import { measured } from "./constants.ts";
import { parseExpression } from "./expressions.ts";
import { parseInitializer } from "./initializers.ts";
import { startsDeclaration } from "./locals.ts";
import type { Parser } from "./parser.ts";
import { parseLoneStatements, startsStatement } from "./statements.ts";

/** The expressions that some names stand for. */
export type BoundNames = ReadonlyMap<string, Expression>;

/** Something that was read to go into a function, with the labels that it brings. */
export type InFunction<T> = T & { readonly labels: readonly Label[]; readonly addressedLabels: ReadonlySet<Label> };

/** Reads all that is left with `read`. */
function parseAll<T>(p: Parser, names: BoundNames, read: () => T): T {
  p.isStrict = true;
  p.blocks.enter();
  for (const [name, value] of names) p.blocks.names.declare(name, { kind: "expression", value });
  const result = measured(p, p.offset, read);
  if (result instanceof SourceError) throw result;
  if (p.token.kind !== "end") throw p.expected("nothing more");
  return result;
}

function parseInFunction<T>(p: Parser, names: BoundNames, read: () => T): InFunction<T> {
  const open = new OpenFunction(p, undefined);
  p.function = open;
  const result = parseAll(p, names, read);
  open.jumps.check();
  return { ...result, labels: open.jumps.labels, addressedLabels: open.jumps.addressed };
}

/** Reads an expression. Statements, such as `do { ... } while (0)`, come as a `void` one. */
export function parseFragment(p: Parser, names: BoundNames = new Map()): InFunction<{ expression: Expression }> {
  return parseInFunction(p, names, () => {
    const { offset } = p;
    const isStatement = p.token.kind === "end" || startsStatement(p) || startsDeclaration(p);
    const first = isStatement ? undefined : parseExpression(p);
    if (first && p.token.kind === "end") return { expression: first };
    const statements: Statement[] = first ? [{ kind: "expression", offset, value: rvalue(p, first) }] : [];
    if (first) p.expect(";");
    const body: Statement = { kind: "block", offset, body: parseLoneStatements(p, statements) };
    return { expression: { kind: "statements", type: c.void, offset, body, result: undefined } };
  });
}

/** Reads an expression outside any function, as it would be read in the initialiser of a global. */
export function parseStaticExpression(p: Parser, names: BoundNames = new Map()): Expression {
  return parseAll(p, names, () => rvalue(p, parseExpression(p)));
}

export function parseStaticInitializer(p: Parser, type: CType, names: BoundNames = new Map()) {
  return parseAll(p, names, () => parseInitializer(p, type, true));
}

export function parseLocalInitializer(
  p: Parser,
  type: CType,
  names: BoundNames = new Map(),
): InFunction<{ initializer: Initializer }> {
  return parseInFunction(p, names, () => parseInitializer(p, type, false));
}
