// C's conversions and operators on constants (C23 6.3 and 6.5).
import type { SourceError } from "../../support/errors.ts";
import { encodeFloat, floatBitsOf, floatBitsToNumber, parseDecimal } from "../../support/floats.ts";
import type { Target } from "../../target/target.ts";
import { c } from "../constructors.ts";
import { floatFormat, integerBits, isSigned, underlyingType, wrap } from "../resolve.ts";
import { type CBitIntType, type CFloatType, type CIntegerType, type CType, decay, isInteger } from "../types.ts";

/** What is known of an expression. */
export interface Operand {
  readonly type: CType;
  /** An integer's or pointer's bigint, or a floating number; absent if it is not a constant. */
  readonly value?: bigint | number;
  /** The exact decimal behind a `value` whose type is wider than `double`. */
  readonly decimal?: string;
  /** The bytes of a string literal. */
  readonly bytes?: Uint8Array;
  /** The address of an object reached from a constant pointer, as old `offsetof` macros do. */
  readonly address?: bigint;
  /** The alignment of the variable or member that it names, where that is not its type's. */
  readonly align?: number;
  /** Why it has no value, where there is more to say than that it is not constant. */
  readonly error?: SourceError;
}

type Promoted = CIntegerType | CBitIntType;

const FLOAT_ORDER = ["__bf16", "_Float16", "__fp16", "float", "double", "long double", "__float128"];
const RANK_ORDER = ["int", "long", "long long", "__int128"];

const COMPARISONS: Partial<Record<string, (a: bigint | number, b: bigint | number) => boolean>> = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
};

const INTEGER_OPERATORS: Record<string, (a: bigint, b: bigint) => bigint | undefined> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => (b === 0n ? undefined : a / b),
  "%": (a, b) => (b === 0n ? undefined : a % b),
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
};

const FLOAT_OPERATORS: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};

/** Whether a floating type has values that a `number` cannot hold. */
function isWide(type: CFloatType, target: Target): boolean {
  return type.name === "__float128" || (type.name === "long double" && floatFormat(type, target) !== "double");
}

/** A decimal, rounded once to `type`. */
export function floatFromDecimal(decimal: string, type: CFloatType, target: Target): Operand {
  if (isWide(type, target)) return { type, value: Number(decimal), decimal };
  const format = floatFormat(type, target);
  const exact = format === "double" ? undefined : parseDecimal(decimal);
  return { type, value: exact ? floatBitsToNumber(encodeFloat(exact, format), format) : Number(decimal) };
}

/** Whether a constant is other than zero. */
export function truthOf({ value }: Operand): boolean | undefined {
  return value === undefined ? undefined : value !== 0 && value !== 0n;
}

/** The `int` that a comparison gives. */
export function fromTruth(truth: boolean | undefined, error?: SourceError): Operand {
  return truth === undefined ? { type: c.int, error } : { type: c.int, value: truth ? 1n : 0n };
}

/** A cast. */
export function convert(operand: Operand, type: CType, target: Target): Operand {
  const { value, decimal, error } = operand;
  if (type.kind === "unsupported") return { type, error: type.error };
  if (value === undefined) return { type, error };
  if (type.kind === "bool") return { type, value: truthOf(operand) ? 1n : 0n };
  if (type.kind === "float") {
    if (decimal !== undefined || typeof value === "bigint")
      return floatFromDecimal(decimal ?? `${value}`, type, target);
    const format = floatFormat(type, target);
    return { type, value: floatBitsToNumber(floatBitsOf(value, format), format) };
  }
  if (typeof value === "number" && (!Number.isFinite(value) || (decimal && Math.abs(value) >= 2 ** 53)))
    return { type };
  const whole = typeof value === "number" ? BigInt(Math.trunc(value)) : value;
  if (type.kind === "pointer") return { type, value: BigInt.asUintN(target.pointerBits, whole) };
  return isInteger(type) ? { type, value: wrap(whole, type, target) } : { type };
}

/** The integer promotions. */
function promote(type: CType, target: Target): Promoted | undefined {
  if (!isInteger(type)) return undefined;
  if (type.kind === "bitint") return type;
  const plain = type.kind === "enum" ? underlyingType(type, target) : type;
  if (plain.kind === "bool" || integerBits(plain, target) < 32) return c.int;
  return { kind: "integer", rank: plain.rank, signed: plain.signed };
}

/** The usual arithmetic conversions, or nothing if either type is not a real number. */
export function commonType(a: CType, b: CType, target: Target): Promoted | CFloatType | undefined {
  if (a.kind === "float" && b.kind === "float")
    return FLOAT_ORDER.indexOf(a.name) < FLOAT_ORDER.indexOf(b.name) ? b : a;
  if (a.kind === "float") return isInteger(b) ? a : undefined;
  if (b.kind === "float") return isInteger(a) ? b : undefined;
  const [left, right] = [promote(a, target), promote(b, target)];
  if (!left || !right) return undefined;

  const rank = (type: Promoted) => (type.kind === "integer" ? RANK_ORDER.indexOf(type.rank) : -1);
  const widthDifference = integerBits(left, target) - integerBits(right, target);
  const higher = (widthDifference || rank(left) - rank(right)) >= 0 ? left : right;
  const isMixed = widthDifference === 0 && isSigned(left, target) !== isSigned(right, target);
  return isMixed ? { ...higher, signed: false } : higher;
}

/** `+`, `-`, `~` or `!`. */
export function unary(operator: string, operand: Operand, target: Target): Operand {
  const { value, decimal, error } = operand;
  if (operator === "!") return fromTruth(value === undefined ? undefined : !truthOf(operand), error);
  const promoted = promote(operand.type, target);
  const type = promoted ?? operand.type;
  if (operator === "+") return { type, value, decimal, error };
  if (promoted && typeof value === "bigint") {
    return { type, value: wrap(operator === "-" ? -value : ~value, promoted, target) };
  }
  if (typeof value !== "number" || operator === "~") return { type, error };
  return { type, value: -value, decimal: decimal && (decimal.startsWith("-") ? decimal.slice(1) : `-${decimal}`) };
}

/** Any binary operator but the comma, on operands that are not pointers. */
export function binary(operator: string, left: Operand, right: Operand, target: Target): Operand {
  const error = left.error ?? right.error;
  if (operator === "&&" || operator === "||") {
    const first = truthOf(left);
    return fromTruth(first === undefined || first === (operator === "||") ? first : truthOf(right), error);
  }
  if (operator === "<<" || operator === ">>") return shift(operator, left, right, target);

  const type = commonType(left.type, right.type, target);
  const compare = COMPARISONS[operator];
  if (!type) return { type: compare ? c.int : decay(left.type), error };
  // A sum of long doubles cannot be worked out in doubles.
  const isExact = type.kind !== "float" || !isWide(type, target);
  const a = convert(left, type, target).value;
  const b = convert(right, type, target).value;
  if (a === undefined || b === undefined || !isExact) return { type: compare ? c.int : type, error };
  if (compare) return fromTruth(compare(a, b));

  const isWhole = typeof a === "bigint" && typeof b === "bigint";
  const value = isWhole ? INTEGER_OPERATORS[operator](a, b) : FLOAT_OPERATORS[operator]?.(Number(a), Number(b));
  return convert({ type, value }, type, target);
}

function shift(operator: string, left: Operand, right: Operand, target: Target): Operand {
  const type = promote(left.type, target);
  const [value, count] = [left.value, right.value];
  const isKnown = type && typeof value === "bigint" && typeof count === "bigint";
  if (!isKnown || count < 0n || count >= integerBits(type, target)) {
    return { type: type ?? left.type, error: left.error ?? right.error };
  }
  return { type, value: wrap(operator === "<<" ? value << count : value >> count, type, target) };
}
