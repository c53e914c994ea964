import type { ConstantFloat } from "../../ir/constants.ts";
import { convertFloatBits, floatBitsToNumber } from "../../support/floats.ts";

const hex = (bits: bigint, digits: number): string => bits.toString(16).toUpperCase().padStart(digits, "0");

/** A constant as LLVM writes it: in decimal where six digits are exact, and otherwise as bits. */
export function spellFloat({ type, bits }: ConstantFloat): string {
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
  const decimal = Math.abs(value).toExponential(5);
  if (!Number.isFinite(value) || Number(decimal) !== Math.abs(value)) return `0x${hex(bits, 1)}`;
  const [digits, exponent] = decimal.split("e");
  return `${bits >> 63n === 0n ? "" : "-"}${digits}0e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}
