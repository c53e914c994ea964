// IEEE 754 arithmetic on exact values, so that constants of any floating type are computed as the target would.
import { decodeFloat, type ExactFloat, encodeFloat, exactInteger, type FloatFormat } from "../../support/floats.ts";

type Finite = Extract<ExactFloat, { kind: "finite" }>;

export const ZERO = exactInteger(0n);
export const INFINITY: ExactFloat = { kind: "infinity", negative: false };
export const NAN = decodeFloat(0x7ff8_0000_0000_0000n, "double");

export function round(value: ExactFloat, format: FloatFormat): ExactFloat {
  return decodeFloat(encodeFloat(value, format), format);
}

export function isZero(value: ExactFloat): boolean {
  return value.kind === "finite" && value.numerator === 0n;
}

export function negate(value: ExactFloat): ExactFloat {
  return { ...value, negative: !value.negative };
}

function signedNumerator({ negative, numerator }: Finite): bigint {
  return negative ? -numerator : numerator;
}

/** The value rounded towards zero. Infinity and NaN have none. */
export function truncate(value: ExactFloat): bigint | undefined {
  return value.kind === "finite" ? signedNumerator(value) / value.denominator : undefined;
}

export function add(a: ExactFloat, b: ExactFloat): ExactFloat {
  if (a.kind === "nan") return a;
  if (b.kind === "nan") return b;
  if (a.kind === "infinity") return b.kind === "infinity" && a.negative !== b.negative ? NAN : a;
  if (b.kind === "infinity") return b;
  const sum = signedNumerator(a) * b.denominator + signedNumerator(b) * a.denominator;
  const negative = sum === 0n ? a.negative && b.negative : sum < 0n;
  return { kind: "finite", negative, numerator: sum < 0n ? -sum : sum, denominator: a.denominator * b.denominator };
}

export function subtract(a: ExactFloat, b: ExactFloat): ExactFloat {
  return add(a, b.kind === "nan" ? b : negate(b));
}

export function multiply(a: ExactFloat, b: ExactFloat): ExactFloat {
  if (a.kind === "nan") return a;
  if (b.kind === "nan") return b;
  const negative = a.negative !== b.negative;
  if (a.kind === "infinity" || b.kind === "infinity") {
    return isZero(a) || isZero(b) ? NAN : { kind: "infinity", negative };
  }
  return { kind: "finite", negative, numerator: a.numerator * b.numerator, denominator: a.denominator * b.denominator };
}

function reciprocal(value: ExactFloat): ExactFloat {
  const { negative } = value;
  if (value.kind === "nan") return value;
  if (value.kind === "infinity") return { ...ZERO, negative };
  if (value.numerator === 0n) return { kind: "infinity", negative };
  return { kind: "finite", negative, numerator: value.denominator, denominator: value.numerator };
}

export function divide(a: ExactFloat, b: ExactFloat): ExactFloat {
  return multiply(a, reciprocal(b));
}

/** -1, 0 or 1 as `a` is less than, equal to or greater than `b`; NaN if they are unordered. */
export function compare(a: ExactFloat, b: ExactFloat): number {
  if (a.kind === "nan" || b.kind === "nan") return Number.NaN;
  const difference = subtract(a, b);
  if (difference.kind === "nan" || isZero(difference)) return 0;
  return difference.negative ? -1 : 1;
}

/** A rounded value as decimal text. Its denominator is 2^n, and 2^-n is 5^n / 10^n, so the text is exact. */
export function toDecimal({ negative, numerator, denominator }: Finite): string {
  const places = denominator.toString(2).length - 1;
  return `${negative ? "-" : ""}${numerator * 5n ** BigInt(places)}e-${places}`;
}
