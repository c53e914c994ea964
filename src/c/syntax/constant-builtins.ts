// The builtins that may stand in a constant expression.
import type { ExactFloat } from "../../support/floats.ts";
import type { Target } from "../../target/target.ts";
import { integerBits } from "../resolve.ts";
import { type CType, isInteger } from "../types.ts";
import { convertConstant, isAddress, isFloatValue } from "./constant-operators.ts";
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

const ON_FLOATS: Record<string, (x: ExactFloat, y: ExactFloat) => ExactFloat | boolean> = {
  fabs: (x) => ({ ...x, negative: false }),
  copysign: (x, y) => ({ ...x, negative: y.negative }),
  isnan: (x) => x.kind === "nan",
  isinf: (x) => x.kind === "infinity",
  isfinite: (x) => x.kind === "finite",
  signbit: (x) => x.negative,
};

const BIT_BUILTIN = new RegExp(`^__builtin_(${Object.keys(ON_BITS).join("|")})(?:l|ll|s|g|\\d+|)$`);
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
  if (name === "__builtin_strlen") return lengthOf(first);
  if (typeof first === "bigint" && isInteger(args[0].type)) {
    if (/^__builtin_l{0,2}abs$/.test(name)) return convertConstant(first < 0n ? -first : first, type, target);
    const operation = BIT_BUILTIN.exec(name)?.[1];
    const width = integerBits(args[0].type, target);
    const result = operation && ON_BITS[operation](BigInt.asUintN(width, first).toString(2).padStart(width, "0"));
    return result === undefined ? undefined : convertConstant(BigInt(result), type, target);
  }
  const operation = FLOAT_BUILTIN.exec(name)?.[1];
  if (!operation || !isFloatValue(first) || !isFloatValue(second)) return undefined;
  const result = ON_FLOATS[operation](first, second);
  return typeof result === "boolean" ? BigInt(result) : result;
}

function lengthOf(pointer: Result): Result {
  if (!isAddress(pointer) || pointer.base.kind !== "string") return undefined;
  const { units, type } = pointer.base;
  const start = Number(pointer.offset);
  const isNarrow = type.kind === "array" && type.element.kind === "integer" && type.element.rank === "char";
  if (!isNarrow || start < 0 || start > units.length) return undefined;
  const end = units.indexOf(0, start);
  return BigInt((end < 0 ? units.length : end) - start);
}
