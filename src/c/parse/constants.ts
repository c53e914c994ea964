// Constant expressions in declarations. In a header, one that cannot be evaluated fails only where it is needed.
import { IrsmithError, SourceError } from "../../support/errors.ts";
import { encodeFloat, floatBitsToNumber } from "../../support/floats.ts";
import { rvalue } from "../check/conversions.ts";
import { floatFormat } from "../resolve.ts";
import { isFloatValue } from "../syntax/constant-operators.ts";
import { evaluate } from "../syntax/evaluate.ts";
import { toDecimal } from "../syntax/exact-arithmetic.ts";
import type { Expression } from "../syntax/tree.ts";
import { type CType, isInteger } from "../types.ts";
import { parseTernary } from "./expressions.ts";
import { isMalformed, isUnsupported, type Parser } from "./parser.ts";

const ENDS_EXPRESSION = new Set([",", ")", "]", "}", ";", "...", "__attribute__", ""]);

/** Asks about a type's layout. A failure comes back as an error for whatever depends on the answer. */
export function measured<T>(p: Parser, offset: number, measure: () => T): T | SourceError {
  try {
    return measure();
  } catch (error) {
    return p.located(error, offset);
  }
}

/**
 * Reads an expression or an initialiser. If it uses what irsmith does not support, it is skipped and the error is
 * given back. In a header the same goes for any error but one of syntax.
 */
export function tolerantly<T>(p: Parser, read: () => T): T | SourceError {
  const { offset } = p;
  const state = p.save();
  try {
    return read();
  } catch (thrown) {
    if (!(thrown instanceof IrsmithError)) throw thrown;
    const error = p.located(thrown, offset);
    if (isMalformed(error) || (p.isStrict && (p.function || !isUnsupported(error)))) throw error;
    p.restore(state);
    while (!ENDS_EXPRESSION.has(p.token.text)) p.skip();
    return error;
  }
}

export function integerOf(p: Parser, e: Expression): bigint | undefined {
  const value = isInteger(e.type) ? evaluate(e, p.target) : undefined;
  return typeof value === "bigint" ? value : undefined;
}

export function requireInteger(p: Parser, e: Expression, offset = e.offset): bigint {
  const value = integerOf(p, e);
  if (value === undefined) throw p.error("this is not an integer constant", offset);
  return value;
}

/** Reads an integer constant expression, and gives its value and type, or why it has none. */
export function parseTypedInteger(p: Parser): { value: bigint; type: CType } | SourceError {
  const { offset } = p;
  return tolerantly(p, () => {
    const e = rvalue(p, parseTernary(p));
    return { value: requireInteger(p, e, offset), type: e.type };
  });
}

export function parseInteger(p: Parser): bigint | SourceError {
  const result = parseTypedInteger(p);
  return result instanceof SourceError ? result : result.value;
}

/** A constant in JavaScript's terms. */
export interface PlainConstant {
  readonly type: CType;
  /** An integer's or a pointer's bigint, or the nearest number to a float; absent for anything else. */
  readonly value?: bigint | number;
  /** The exact value of a float whose type is wider than `double`. */
  readonly decimal?: string;
  /** The bytes of a string of `char`, without the final NUL. */
  readonly bytes?: Uint8Array;
}

/** Reads an expression, for its value if it has a plain one. */
export function parseConstant(p: Parser): PlainConstant {
  const { offset } = p;
  const result = measured(p, offset, () => plainConstant(p, parseTernary(p)));
  if (result instanceof SourceError) throw result;
  return result;
}

export function plainConstant(p: Parser, e: Expression): PlainConstant {
  if (e.kind === "string") {
    const isNarrow = e.type.kind === "array" && e.type.element.kind === "integer" && e.type.element.rank === "char";
    return { type: e.type, bytes: isNarrow ? Uint8Array.from(e.units) : undefined };
  }
  const read = rvalue(p, e);
  const { type } = read;
  const value = evaluate(read, p.target);
  if (!isFloatValue(value) || type.kind !== "float")
    return { type, value: typeof value === "bigint" ? value : undefined };
  const isWide = ["x86_fp80", "fp128", "ppc_fp128"].includes(floatFormat(type, p.target));
  const decimal = isWide && value.kind === "finite" ? (e.kind === "float" && e.decimal) || toDecimal(value) : undefined;
  return { type, value: floatBitsToNumber(encodeFloat(value, "double"), "double"), decimal };
}
