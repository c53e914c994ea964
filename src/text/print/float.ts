import type { ConstantFloat } from "../../ir/constants.ts";
import { SINCE } from "../../ir/versions.ts";
import {
  convertFloatBits,
  type ExactFloat,
  encodeFloat,
  floatBitsOf,
  floatBitsToNumber,
  parseDecimal,
} from "../../support/floats.ts";

const hex = (bits: bigint, digits: number): string => bits.toString(16).toUpperCase().padStart(digits, "0");

/** A constant as a version of LLVM writes it: in decimal where six digits are enough, and otherwise as bits. */
export function spellFloat(constant: ConstantFloat, llvm: number): string {
  return llvm < SINCE.floatLiterals ? olderSpelling(constant) : newerSpelling(constant);
}

function newerSpelling({ type: { format, bits: width }, bits }: ConstantFloat): string {
  const value = floatBitsToNumber(bits, format);
  const sign = (bits >> BigInt(format === "ppc_fp128" ? 63 : width - 1)) & 1n ? "-" : "+";
  if (Number.isFinite(value)) {
    const decimal = sixDigits(value);
    // Readers round a decimal to a pair of doubles in different ways, so that type takes one only where it is exact.
    const isExactEnough = format !== "ppc_fp128" || bits >> 64n === 0n;
    if (isExactEnough && encodeFloat(parseDecimal(decimal) as ExactFloat, format) === bits) return decimal;
  } else if (bits === floatBitsOf(value, format)) {
    return sign + (Number.isNaN(value) ? "qnan" : "inf");
  }
  return `f0x${hex(bits, width / 4)}`;
}

function olderSpelling({ type, bits }: ConstantFloat): string {
  const lowHalfFirst = (): string => hex(BigInt.asUintN(64, bits), 16) + hex(bits >> 64n, 16);
  switch (type.format) {
    case "half":
      return `0xH${hex(bits, 4)}`;
    case "bfloat":
      return `0xR${hex(bits, 4)}`;
    case "x86_fp80":
      return `0xK${hex(bits, 20)}`;
    case "fp128":
      return `0xL${lowHalfFirst()}`;
    case "ppc_fp128":
      return `0xM${lowHalfFirst()}`;
    default:
      // A float is written as the double of the same value.
      return spellDouble(convertFloatBits(bits, type.format, "double"));
  }
}

function spellDouble(bits: bigint): string {
  const value = floatBitsToNumber(bits, "double");
  return Number.isFinite(value) && Number(sixDigits(value)) === value ? sixDigits(value) : `0x${hex(bits, 1)}`;
}

function sixDigits(value: number): string {
  const [digits, exponent] = Math.abs(value).toExponential(5).split("e");
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  return `${sign}${digits}0e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}
