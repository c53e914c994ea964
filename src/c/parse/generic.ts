// `_Generic` (C23 6.5.2.1).
import { concrete, rvalue } from "../check/conversions.ts";
import { spell } from "../spell.ts";
import type { Expression } from "../syntax/tree.ts";
import type { CType } from "../types.ts";
import { areCompatible } from "./compatible.ts";
import { parseTypeName } from "./declarators.ts";
import { parseAssignment } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import { startsType } from "./specifiers.ts";

interface Association {
  /** Absent for `default`. */
  readonly type: CType | undefined;
  readonly value: Expression;
}

/** Reads what follows the keyword, and gives the chosen expression. */
export function parseGeneric(p: Parser): Expression {
  const { offset } = p;
  p.expect("(");
  p.enter();
  const controlling = startsType(p) ? concrete(parseTypeName(p), p.target) : rvalue(p, parseAssignment(p)).type;
  const associations: Association[] = [];
  while (p.accept(",")) {
    const start = p.offset;
    const type = p.accept("default") ? undefined : parseTypeName(p);
    if (associations.some((earlier) => isRepeat(p, earlier.type, type))) {
      throw p.error("this _Generic already has that association", start);
    }
    p.expect(":");
    const value = parseAssignment(p);
    // No value has a type that we cannot describe.
    if (type?.kind !== "unsupported") associations.push({ type, value });
  }
  p.leave();
  p.expect(")");
  const match = associations.find(({ type }) => type && areCompatible(type, controlling, p.target));
  const chosen = match ?? associations.find(({ type }) => !type);
  if (!chosen) throw p.error(`no association of this _Generic matches '${spell(controlling)}'`, offset);
  return chosen.value;
}

function isRepeat(p: Parser, first: CType | undefined, second: CType | undefined): boolean {
  if (!first || !second) return first === second;
  // Headers list types that are distinct in GCC and that irsmith takes as one, such as float and _Float32.
  const isAlias = [first, second].some(({ typedefName }) => typedefName?.startsWith("_Float"));
  return !isAlias && second.kind !== "unsupported" && areCompatible(first, second, p.target);
}
