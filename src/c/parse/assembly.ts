import { checkModifiable, markReferenced } from "../check/objects.ts";
import { type AssemblyOperand, isLvalue, type Label, type Statement } from "../syntax/tree.ts";
import type { OpenFunction } from "./bodies.ts";
import { parseExpression, parseText } from "./expressions.ts";
import type { Parser } from "./parser.ts";

/** Reads what follows the keyword. */
export function parseAssembly(p: Parser, { jumps }: OpenFunction, offset: number): Statement {
  const qualifiers = new Set<string>();
  while (p.is("volatile") || p.is("inline") || p.is("goto")) qualifiers.add(p.next().text);
  if (p.is("{") || p.token.kind === "name") throw p.unsupported("assembly in Microsoft's syntax", offset);
  p.expect("(");
  const template = parseText(p);
  const isBasic = p.is(")");

  // "::" is one token, and starts two sections.
  let owed = 0;
  const section = <T>(read: () => T): T[] => {
    if (owed === 0) owed = p.accept("::") ? 2 : Number(p.accept(":"));
    const items: T[] = [];
    if (owed === 0 || --owed > 0 || p.is(":") || p.is("::") || p.is(")")) return items;
    do items.push(read());
    while (p.accept(","));
    return items;
  };
  const outputs = section(() => parseOperand(p, true));
  const inputs = section(() => parseOperand(p, false));
  const clobbers = section(() => parseText(p));
  const labels: Label[] = qualifiers.has("goto") ? section(() => jumps.read()) : [];
  for (const label of labels) jumps.add(label, offset, true);
  p.expect(")");
  p.endStatement();
  const isVolatile = qualifiers.has("volatile") || outputs.length === 0 || labels.length > 0;
  return { kind: "assembly", offset, template, isBasic, isVolatile, outputs, inputs, clobbers, labels };
}

function parseOperand(p: Parser, isOutput: boolean): AssemblyOperand {
  let name: string | undefined;
  if (p.accept("[")) {
    name = p.expectName("the name of an operand");
    p.expect("]");
  }
  const { offset } = p;
  const constraint = parseText(p);
  if (/^[=+]/.test(constraint) !== isOutput) {
    throw p.error(`the constraint of an ${isOutput ? "output must" : "input cannot"} start with '=' or '+'`, offset);
  }
  p.expect("(");
  const value = parseExpression(p);
  p.expect(")");
  if (value.type.kind === "void" && !isLvalue(value)) throw p.error("an operand cannot be void", value.offset);
  if (isOutput && value.type.kind !== "array") checkModifiable(p, value, value.offset);
  // An object is not read here, since its constraint may ask for its address.
  markReferenced(value);
  return { name, constraint, value };
}
