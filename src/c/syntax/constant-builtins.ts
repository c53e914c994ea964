// The builtins that may stand in a constant expression.
import type { ExactFloat, FloatFormat } from "../../support/floats.ts";
import type { Target } from "../../target/target.ts";
import { floatFormat, integerBits } from "../resolve.ts";
import { type CType, isInteger } from "../types.ts";
import { convertConstant, isFloatValue } from "./constant-operators.ts";
import { compare, isZero, ZERO } from "./exact-arithmetic.ts";
import type { ConstantValue, Expression } from "./tree.ts";

type Result = ConstantValue | undefined;

/** Each takes the operand's binary digits, most significant first. */
const ON_BITS: Record<string, (digits: string) => number | bigint | undefined> = {
  clz: (digits) => (digits.includes("1") ? digits.indexOf("1") : undefined),
  ctz: (digits) => (digits.includes("1") ? digits.length - 1 - digits.lastIndexOf("1") : undefined),
  ffs: (digits) => (digits.includes("1") ? digits.length - digits.lastIndexOf("1") : 0),
  clrsb: (digits) => (/^(0+|1+)/.exec(digits)?.[0].length ?? 1) - 1,
  popcount: (digits) => digits.replaceAll("0", "").length,
  parity: (digits) => digits.replaceAll("0", "").length % 2,
  bswap: (digits) =>
    BigInt(
      `0b${digits
        .match(/.{1,8}/g)
        ?.reverse()
        .join("")}`,
    ),
  bitreverse: (digits) => BigInt(`0b${[...digits].reverse().join("")}`),
};

const ON_FLOATS: Record<string, (x: ExactFloat, y: ExactFloat) => ExactFloat | boolean | bigint> = {
  fabs: (x) => ({ ...x, negative: false }),
  copysign: (x, y) => ({ ...x, negative: y.negative }),
  isnan: (x) => x.kind === "nan",
  isinf: (x) => x.kind === "infinity",
  isfinite: (x) => x.kind === "finite",
  signbit: (x) => x.negative,
  iszero: isZero,
  isinf_sign: (x) => (x.kind === "infinity" ? BigInt(compare(x, ZERO)) : 0n),
  fmin: (x, y) => extreme(x, y, true),
  fmax: (x, y) => extreme(x, y, false),
};

const CLASSES = { nan: 0, infinite: 1, normal: 2, subnormal: 3, zero: 4 };
const LEAST_NORMAL_EXPONENTS: Record<FloatFormat, number> = {
  half: -14,
  bfloat: -126,
  float: -126,
  double: -1022,
  ppc_fp128: -1022,
  x86_fp80: -16382,
  fp128: -16382,
};

const BIT_BUILTIN = new RegExp(`^__builtin_(${Object.keys(ON_BITS).join("|")})(?:l|ll|s|g|\\d+|)$`);
const CLASS_BUILTIN = /^__builtin_(fpclassify|isnormal|issubnormal)$/;
const FLOAT_BUILTIN = new RegExp(`^__builtin_(${Object.keys(ON_FLOATS).join("|")})[fl]?$`);

export function foldBuiltin(
  name: string,
  args: readonly Expression[],
  type: CType,
  target: Target,
  evaluate: (argument: Expression) => Result,
): Result {
  const values: ConstantValue[] = [];
  for (const argument of args) {
    const value = evaluate(argument);
    if (value === undefined) return undefined;
    values.push(value);
  }
  const [first, second = first] = values;
  if (name.startsWith("__builtin_expect")) return first;
  const classification = CLASS_BUILTIN.exec(name)?.[1];
  const lastType = args.at(-1)?.type;
  if (classification && lastType?.kind === "float") {
    return foldClassification(classification, values, floatFormat(lastType, target));
  }
  if (typeof first === "bigint" && isInteger(args[0].type)) {
    if (/^__builtin_l{0,2}abs$/.test(name)) return convertConstant(first < 0n ? -first : first, type, target);
    const operation = BIT_BUILTIN.exec(name)?.[1];
    const width = integerBits(args[0].type, target);
    if (name.startsWith("__builtin_rotate") && typeof second === "bigint") {
      return convertConstant(rotate(first, name.includes("left") ? second : -second, BigInt(width)), type, target);
    }
    const result = operation && ON_BITS[operation](BigInt.asUintN(width, first).toString(2).padStart(width, "0"));
    return result === undefined ? undefined : convertConstant(BigInt(result), type, target);
  }
  const operation = FLOAT_BUILTIN.exec(name)?.[1];
  if (!operation || !isFloatValue(first) || !isFloatValue(second)) return undefined;
  const result = ON_FLOATS[operation](first, second);
  return typeof result === "boolean" ? BigInt(result) : result;
}

function rotate(value: bigint, leftwards: bigint, width: bigint): bigint {
  const count = ((leftwards % width) + width) % width;
  return (value << count) | (value >> (width - count));
}

/** The class of a number, as an index into the first five arguments of `__builtin_fpclassify`. */
function classify(value: ExactFloat, format: FloatFormat): number {
  if (value.kind !== "finite") return value.kind === "nan" ? CLASSES.nan : CLASSES.infinite;
  if (isZero(value)) return CLASSES.zero;
  const leastNormal = LEAST_NORMAL_EXPONENTS[format];
  return value.numerator << BigInt(-leastNormal) < value.denominator ? CLASSES.subnormal : CLASSES.normal;
}

/** The builtins whose answer depends on the format of their last argument. */
function foldClassification(name: string, values: readonly ConstantValue[], format: FloatFormat): Result {
  const number = values.at(-1);
  if (!isFloatValue(number)) return undefined;
  const found = classify(number, format);
  if (name === "fpclassify") return values[found];
  return BigInt(found === (name === "isnormal" ? CLASSES.normal : CLASSES.subnormal));
}

/** `fmin` or `fmax`, which ignore one NaN and put -0 before 0. */
function extreme(x: ExactFloat, y: ExactFloat, wantsLeast: boolean): ExactFloat {
  if (x.kind === "nan" || y.kind === "nan") return x.kind === "nan" ? y : x;
  const order = compare(x, y);
  const isLess = order === 0 ? x.negative : order < 0;
  return isLess === wantsLeast ? x : y;
}
