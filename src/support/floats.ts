// Exact conversions between numbers and the bit patterns of LLVM's floating-point formats.

/** LLVM's floating-point formats. */
export type FloatFormat = "half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128" | "ppc_fp128";

interface BinaryFormat {
  readonly exponentBits: number;
  /** Bits of precision, the leading one included. */
  readonly precision: number;
  /** x87 stores the leading bit, where IEEE 754 implies it. */
  readonly storesLeadingBit?: boolean;
}

/** ppc_fp128 is absent: it is a pair of doubles, the larger in the low 64 bits. */
const BINARY_FORMATS: Record<Exclude<FloatFormat, "ppc_fp128">, BinaryFormat> = {
  half: { exponentBits: 5, precision: 11 },
  bfloat: { exponentBits: 8, precision: 8 },
  float: { exponentBits: 8, precision: 24 },
  double: { exponentBits: 11, precision: 53 },
  x86_fp80: { exponentBits: 15, precision: 64, storesLeadingBit: true },
  fp128: { exponentBits: 15, precision: 113 },
};

/** A value with no rounding. A NaN's payload is its fraction, left-aligned in `PAYLOAD_BITS`. */
export type ExactFloat =
  | { readonly kind: "finite"; readonly negative: boolean; readonly numerator: bigint; readonly denominator: bigint }
  | { readonly kind: "infinity"; readonly negative: boolean }
  | { readonly kind: "nan"; readonly negative: boolean; readonly payload: bigint };

const PAYLOAD_BITS = 112;
const QUIET_NAN: ExactFloat = { kind: "nan", negative: false, payload: 1n << BigInt(PAYLOAD_BITS - 1) };
/** Beyond this decimal exponent every format has overflowed or underflowed. */
const MAX_DECIMAL_EXPONENT = 6000;

const scratch = new DataView(new ArrayBuffer(8));

const bit = (position: number): bigint => 1n << BigInt(position);
const bitLength = (value: bigint): number => value.toString(2).length;
const fractionBits = (format: BinaryFormat): number => format.precision - (format.storesLeadingBit ? 0 : 1);
const biasOf = (format: BinaryFormat): number => 2 ** (format.exponentBits - 1) - 1;

/** The bits of the value of `format` nearest to `value`, ties to even. Every NaN becomes the usual quiet one. */
export function floatBitsOf(value: number, format: FloatFormat): bigint {
  if (Number.isNaN(value)) return encodeFloat(QUIET_NAN, format);
  scratch.setFloat64(0, value);
  return convertFloatBits(scratch.getBigUint64(0), "double", format);
}

/** The nearest JavaScript number to a bit pattern. */
export function floatBitsToNumber(bits: bigint, format: FloatFormat): number {
  scratch.setBigUint64(0, convertFloatBits(bits, format, "double"));
  return scratch.getFloat64(0);
}

/** Converts between formats, rounding to nearest. A NaN keeps as much of its payload as fits. */
export function convertFloatBits(bits: bigint, from: FloatFormat, to: FloatFormat): bigint {
  return from === to ? bits : encodeFloat(decodeFloat(bits, from), to);
}

/** An integer as an exact value. */
export function exactInteger(value: bigint): ExactFloat {
  return { kind: "finite", negative: value < 0n, numerator: value < 0n ? -value : value, denominator: 1n };
}

/** Reads a decimal such as `-1.5e3` with no rounding, or gives undefined for other text. */
export function parseDecimal(text: string): ExactFloat | undefined {
  const match = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d+))?$/.exec(text);
  if (match === null) return undefined;
  const [, sign, whole, fraction = "", power = "0"] = match;
  const limit = MAX_DECIMAL_EXPONENT + text.length;
  const exponent = Math.max(-limit, Math.min(limit, Number(power) - fraction.length));
  return {
    kind: "finite",
    negative: sign === "-",
    numerator: BigInt(whole + fraction) * 10n ** BigInt(Math.max(exponent, 0)),
    denominator: 10n ** BigInt(Math.max(-exponent, 0)),
  };
}

/** The exact value of a bit pattern. */
export function decodeFloat(bits: bigint, name: FloatFormat): ExactFloat {
  if (name === "ppc_fp128") {
    const high = decodeFloat(BigInt.asUintN(64, bits), "double");
    return addExact(high, decodeFloat(bits >> 64n, "double"));
  }
  const format = BINARY_FORMATS[name];
  const stored = fractionBits(format);
  const negative = bits >> BigInt(stored + format.exponentBits) !== 0n;
  const biased = Number(BigInt.asUintN(format.exponentBits, bits >> BigInt(stored)));
  if (biased === 2 ** format.exponentBits - 1) {
    const fraction = BigInt.asUintN(format.precision - 1, bits);
    if (fraction === 0n) return { kind: "infinity", negative };
    return { kind: "nan", negative, payload: fraction << BigInt(PAYLOAD_BITS - format.precision + 1) };
  }
  const implied = biased === 0 || format.storesLeadingBit ? 0n : bit(stored);
  const significand = BigInt.asUintN(stored, bits) | implied;
  const exponent = Math.max(biased, 1) - biasOf(format) - (format.precision - 1);
  const numerator = significand << BigInt(Math.max(exponent, 0));
  return { kind: "finite", negative, numerator, denominator: bit(Math.max(-exponent, 0)) };
}

/** The bits of the value of a format nearest to an exact one, ties to even. */
export function encodeFloat(value: ExactFloat, name: FloatFormat): bigint {
  if (name === "ppc_fp128") return encodeDoubleDouble(value);
  const format = BINARY_FORMATS[name];
  const stored = fractionBits(format);
  const sign = value.negative ? bit(stored + format.exponentBits) : 0n;
  const leading = format.storesLeadingBit ? bit(format.precision - 1) : 0n;
  const infinity = sign | ((bit(format.exponentBits) - 1n) << BigInt(stored)) | leading;
  if (value.kind === "infinity") return infinity;
  if (value.kind === "nan") {
    const fraction = value.payload >> BigInt(PAYLOAD_BITS - format.precision + 1);
    return infinity | (fraction === 0n ? bit(format.precision - 2) : fraction);
  }
  if (value.numerator === 0n) return sign;

  const bias = biasOf(format);
  let exponent = Math.max(floorLog2(value.numerator, value.denominator), 1 - bias);
  let significand = scaleAndRound(value.numerator, value.denominator, format.precision - 1 - exponent);
  if (significand === bit(format.precision)) {
    significand >>= 1n;
    exponent++;
  }
  if (exponent > bias) return infinity;
  const isNormal = significand >= bit(format.precision - 1);
  return sign | (BigInt(isNormal ? exponent + bias : 0) << BigInt(stored)) | BigInt.asUintN(stored, significand);
}

function floorLog2(numerator: bigint, denominator: bigint): number {
  const estimate = bitLength(numerator) - bitLength(denominator);
  const reaches = numerator << BigInt(Math.max(-estimate, 0)) >= denominator << BigInt(Math.max(estimate, 0));
  return reaches ? estimate : estimate - 1;
}

function scaleAndRound(numerator: bigint, denominator: bigint, power: number): bigint {
  const top = numerator << BigInt(Math.max(power, 0));
  const bottom = denominator << BigInt(Math.max(-power, 0));
  const quotient = top / bottom;
  const twiceRemainder = 2n * (top - quotient * bottom);
  const roundsUp = twiceRemainder > bottom || (twiceRemainder === bottom && (quotient & 1n) === 1n);
  return roundsUp ? quotient + 1n : quotient;
}

function encodeDoubleDouble(value: ExactFloat): bigint {
  const highBits = encodeFloat(value, "double");
  const high = decodeFloat(highBits, "double");
  if (high.kind !== "finite" || high.numerator === 0n) return highBits;
  const rest = addExact(value, { ...high, negative: !high.negative });
  return highBits | (encodeFloat(rest, "double") << 64n);
}

function addExact(a: ExactFloat, b: ExactFloat): ExactFloat {
  if (a.kind !== "finite" || b.kind !== "finite" || b.numerator === 0n) return a;
  const left = (a.negative ? -a.numerator : a.numerator) * b.denominator;
  const sum = left + (b.negative ? -b.numerator : b.numerator) * a.denominator;
  return {
    kind: "finite",
    negative: sum < 0n,
    numerator: sum < 0n ? -sum : sum,
    denominator: a.denominator * b.denominator,
  };
}
