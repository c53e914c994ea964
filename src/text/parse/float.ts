// Floating-point literals, in the spellings of LLVM 23 and in the older ones.

import type { ConstantFloat } from "../../ir/constants.ts";
import type { FloatType } from "../../ir/types.ts";
import {
  convertFloatBits,
  decodeFloat,
  type ExactFloat,
  encodeFloat,
  type FloatFormat,
  floatBitsOf,
  parseDecimal,
} from "../../support/floats.ts";
import type { Parser } from "./parser.ts";
import { failConstant } from "./value.ts";

/** The current token as a constant. */
export function floatConstant(p: Parser, type: FloatType): ConstantFloat {
  return type.fromBits(bitsOf(p, type, p.tokenText()));
}

function bitsOf(p: Parser, type: FloatType, text: string): bigint {
  if (text.startsWith("f0x")) {
    const digits = type.bits / 4;
    return text.length === 3 + digits ? BigInt(text.slice(1)) : failConstant(p, type, `, which has ${digits} digits`);
  }
  if (/^[-+](inf|[qs]?nan)/.test(text)) return specialBits(p, type, text);
  if (/^0x[^.]*$/.test(text)) return olderHexadecimalBits(p, type, text);
  const isDecimal = !text.includes("x");
  if (isDecimal && type.format === "double") return floatBitsOf(Number(text), "double");
  const value = isDecimal ? (parseDecimal(text) as ExactFloat) : parseHexadecimal(text);
  const bits = encodeFloat(value, type.format);
  const rounded = decodeFloat(bits, type.format);
  if (rounded.kind !== "finite") return failConstant(p, type, ": it is too large");
  const vanishes = rounded.numerator === 0n && value.kind === "finite" && value.numerator !== 0n;
  return vanishes ? failConstant(p, type, ": it is too close to zero") : bits;
}

/** Beyond this binary exponent every format has overflowed or underflowed. */
const MAX_BINARY_EXPONENT = 20_000;

/** Reads a literal such as `-0x1.8p3` with no rounding. */
function parseHexadecimal(text: string): ExactFloat {
  const [whole, fraction, power] = text.replace(/^[-+]/, "").split(/[.pP]/);
  const limit = MAX_BINARY_EXPONENT + 4 * text.length;
  const exponent = Math.max(-limit, Math.min(limit, Number(power) - 4 * fraction.length));
  return {
    kind: "finite",
    negative: text[0] === "-",
    numerator: BigInt(whole + fraction) << BigInt(Math.max(exponent, 0)),
    denominator: 1n << BigInt(Math.max(-exponent, 0)),
  };
}

/** Reads `+inf`, `+qnan`, `+nan(0x…)` or `+snan(0x…)`, with either sign. */
function specialBits(p: Parser, type: FloatType, text: string): bigint {
  const infinity = encodeFloat({ kind: "infinity", negative: text[0] === "-" }, type.format);
  if (text.endsWith("inf")) return infinity;
  const quietBit = floatBitsOf(Number.NaN, type.format) ^ floatBitsOf(Number.POSITIVE_INFINITY, type.format);
  const payload = text.endsWith(")") ? BigInt(text.slice(text.indexOf("(") + 1, -1)) : 0n;
  if (payload >= quietBit) failConstant(p, type, ": its payload has too many bits");
  // With no bit of the fraction set, it would be an infinity.
  return text.includes("snan") ? infinity | (payload || quietBit >> 1n) : infinity | quietBit | payload;
}

const OLDER_FORMATS: Readonly<Record<string, FloatFormat>> = {
  K: "x86_fp80",
  L: "fp128",
  M: "ppc_fp128",
  H: "half",
  R: "bfloat",
};

/** The format and bits of `0x…`, which is a double unless a letter names another format. */
function readOlderHexadecimal(p: Parser, text: string): [FloatFormat, bigint] {
  const format = OLDER_FORMATS[text[2]] ?? "double";
  const digits = text.slice(format === "double" ? 2 : 3);
  if (digits === "") p.fail("a hexadecimal constant needs digits");
  const hex = (start: number, end?: number): bigint => BigInt(`0x0${digits.slice(start, end)}`);
  if (format === "x86_fp80") return [format, digits.length > 20 ? -1n : (hex(0, 4) << 64n) | hex(4)];
  if (format !== "fp128" && format !== "ppc_fp128") return [format, hex(0)];
  // The low 64 bits are written first.
  return [format, digits.length > 32 ? -1n : digits.length < 16 ? hex(0) << 64n : (hex(16) << 64n) | hex(0, 16)];
}

function olderHexadecimalBits(p: Parser, type: FloatType, text: string): bigint {
  const [format, bits] = readOlderHexadecimal(p, text);
  const width = format === "double" ? 64 : type.bits;
  if (BigInt.asUintN(width, bits) !== bits) failConstant(p, type, ": it has too many digits");
  if (format === type.format) return bits;
  if (format !== "double") failConstant(p, type);
  if (type.bits > 64) failConstant(p, type, ", which is written in hexadecimal after 0xK, 0xL, 0xM or f0x");
  const narrowed = convertFloatBits(bits, "double", type.format);
  const nearest = convertFloatBits(narrowed, type.format, "double");
  if (nearest === bits) return narrowed;
  const spelled = nearest.toString(16).toUpperCase().padStart(16, "0");
  return failConstant(p, type, `, which cannot hold it exactly. The nearest is 0x${spelled}`);
}
