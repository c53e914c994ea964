// `_Generic`, and the compiler built-ins that headers use in constant expressions.
import { SourceError } from "../../support/errors.ts";
import { c, qualify } from "../constructors.ts";
import { offsetOf } from "../members.ts";
import { type CType, decay } from "../types.ts";
import { convert, fromTruth, type Operand } from "./arithmetic.ts";
import { areCompatible } from "./compatible.ts";
import { parseTypeName } from "./declarators.ts";
import { computed, parseConditional, parseInteger, parseString, sizeOperand, unknown } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import { startsType } from "./specifiers.ts";

const FLOAT_BUILTIN = /^__builtin_(inf|huge_val|nan)(f|l|)$/;
const FLOAT_TYPES: Record<string, CType> = { f: c.float, "": c.double, l: c.longDouble };
const BIT_BUILTIN = /^__builtin_(clz|ctz|popcount|ffs|bswap)(l|ll|16|32|64|)$/;
const BIT_OPERAND_TYPES: Record<string, CType> = {
  "": c.unsignedInt,
  l: c.unsignedLong,
  ll: c.unsignedLongLong,
  16: c.unsignedShort,
  32: c.unsignedInt,
  64: c.unsignedLongLong,
};

/** Reads a call of the built-in under the cursor. One that we do not know gives an unknown operand. */
export function parseBuiltin(p: Parser): Operand {
  const { offset } = p;
  const name = p.next().text;
  const result = p.attempt(() => {
    p.expect("(");
    return evaluate(p, name, offset);
  });
  if (result) p.expect(")");
  else p.skipParentheses();
  return result ?? unknown(p.error(`${name} is not supported in a constant`, offset));
}

function evaluate(p: Parser, name: string, offset: number): Operand | undefined {
  if (name === "offsetof" || name === "__builtin_offsetof") return parseOffsetof(p, offset);
  if (name === "__builtin_constant_p") return fromTruth(parseConditional(p).value !== undefined);
  if (name === "__builtin_types_compatible_p") {
    const first = unqualified(parseTypeName(p));
    p.expect(",");
    const second = unqualified(parseTypeName(p));
    return computed(p, offset, () => fromTruth(areCompatible(first, second, p.target)));
  }
  if (name === "__builtin_choose_expr") {
    const condition = parseInteger(p);
    p.expect(",");
    const whenTrue = parseConditional(p);
    p.expect(",");
    const whenFalse = parseConditional(p);
    if (condition instanceof SourceError) return unknown(condition);
    return condition === 0n ? whenFalse : whenTrue;
  }
  const float = FLOAT_BUILTIN.exec(name);
  if (float) {
    const type = FLOAT_TYPES[float[2]];
    if (float[1] !== "nan") return { type, value: Number.POSITIVE_INFINITY };
    return parseString(p).length === 0 ? { type, value: Number.NaN } : undefined;
  }
  const bit = BIT_BUILTIN.exec(name);
  if (!bit) return undefined;
  const operand = parseConditional(p);
  return computed(p, offset, () => countBits(p, bit[1], convert(operand, BIT_OPERAND_TYPES[bit[2]], p.target)));
}

function countBits(p: Parser, operation: string, { type, value, error }: Operand): Operand {
  if (typeof value !== "bigint") return { type: c.int, error };
  const width = convert({ type, value: -1n }, type, p.target).value?.toString(2).length ?? 0;
  const digits = value.toString(2).padStart(width, "0");
  if (operation === "bswap") return { type, value: BigInt(`0b${digits.match(/.{8}/g)?.reverse().join("")}`) };
  if (value === 0n) return { type: c.int, value: operation === "clz" || operation === "ctz" ? undefined : 0n };
  const counts: Record<string, number> = {
    clz: digits.indexOf("1"),
    ctz: width - 1 - digits.lastIndexOf("1"),
    ffs: width - digits.lastIndexOf("1"),
    popcount: digits.replaceAll("0", "").length,
  };
  return { type: c.int, value: BigInt(counts[operation]) };
}

function parseOffsetof(p: Parser, offset: number): Operand {
  const type = parseTypeName(p);
  p.expect(",");
  let path = p.expectName("the name of a member");
  let error: SourceError | undefined;
  for (;;) {
    if (p.accept(".")) {
      path += `.${p.expectName("the name of a member")}`;
    } else if (p.accept("[")) {
      const index = parseInteger(p);
      p.expect("]");
      if (index instanceof SourceError) error = index;
      else path += `[${index}]`;
    } else {
      return error ? unknown(error) : sizeOperand(p, offset, () => offsetOf(type, path, p.target));
    }
  }
}

/** Reads what follows `_Generic`. */
export function parseGeneric(p: Parser): Operand {
  const { offset } = p;
  p.expect("(");
  const controlling = startsType(p) ? parseTypeName(p) : unqualified(decay(parseConditional(p).type));
  const choices: { type: CType | undefined; operand: Operand }[] = [];
  while (p.accept(",")) {
    const type = p.accept("default") ? undefined : parseTypeName(p);
    p.expect(":");
    choices.push({ type, operand: parseConditional(p) });
  }
  p.expect(")");
  return computed(p, offset, () => {
    if (controlling.kind === "unsupported") throw controlling.error;
    const match = choices.find(({ type }) => type && areCompatible(type, controlling, p.target));
    const chosen = match ?? choices.find(({ type }) => !type);
    return chosen?.operand ?? unknown(p.error("no choice of this _Generic matches", offset));
  });
}

function unqualified(type: CType): CType {
  return qualify(type, { const: undefined, volatile: undefined, restrict: undefined });
}
