// C's conversions and operators on constant values (C23 6.3 and 6.5). Each gives nothing where C defines no result.
import { decodeFloat, type ExactFloat, encodeFloat, exactInteger } from "../../support/floats.ts";
import type { Target } from "../../target/target.ts";
import { sizeOf } from "../layout.ts";
import { fits, floatFormat, integerBits, wrap } from "../resolve.ts";
import { type CType, isInteger } from "../types.ts";
import * as exact from "./exact-arithmetic.ts";
import type { Address, ArithmeticOperator, ComparisonOperator, ConstantValue, Elements } from "./tree.ts";

type Result = ConstantValue | undefined;

const INTEGER_OPERATORS: Record<ArithmeticOperator, (a: bigint, b: bigint) => bigint> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
};

const FLOAT_OPERATORS: Partial<Record<ArithmeticOperator, typeof exact.add>> = {
  "+": exact.add,
  "-": exact.subtract,
  "*": exact.multiply,
  "/": exact.divide,
};

/** Each takes the sign of the difference, which is NaN for unordered operands. */
const COMPARISONS: Record<ComparisonOperator, (order: number) => boolean> = {
  "==": (order) => order === 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  ">": (order) => order > 0,
  "<=": (order) => order <= 0,
  ">=": (order) => order >= 0,
};

export function isFloatValue(value: Result): value is ExactFloat {
  return typeof value === "object" && "negative" in value;
}

export function isAddress(value: Result): value is Address {
  return typeof value === "object" && value.kind === "address";
}

export function isElements(value: Result): value is Elements {
  return typeof value === "object" && value.kind === "elements";
}

/** A vector or a complex number, if all its elements are known. */
export function fromElements(elements: readonly Result[]): Elements | undefined {
  return elements.every((element) => element !== undefined) ? { kind: "elements", elements } : undefined;
}

/** Whether a constant is other than zero. Only the linker knows that of a weak symbol's address. */
export function truthOf(value: Result): boolean | undefined {
  if (typeof value !== "object") return value === undefined ? undefined : value !== 0n;
  if (isFloatValue(value)) return !exact.isZero(value);
  if (isElements(value)) return value.elements.some(truthOf);
  if (!isAddress(value) || value.base.kind === "linked") return undefined;
  const mayBeMissing = "weak" in value.base && (value.base.weak || value.base.attributes?.availability);
  return mayBeMissing ? undefined : true;
}

export function fromTruth(truth: boolean | undefined): bigint | undefined {
  return truth === undefined ? undefined : BigInt(truth);
}

export function convertConstant(value: ConstantValue, to: CType, target: Target): Result {
  if (to.kind === "bool") return fromTruth(truthOf(value));
  if (to.kind === "complex" || to.kind === "vector") {
    const elements = isElements(value) ? value.elements : [value, 0n];
    return fromElements(elements.map((element) => convertConstant(element, to.element, target)));
  }
  if (isElements(value)) return convertConstant(value.elements[0], to, target);
  if (to.kind === "float") {
    const number = typeof value === "bigint" ? exactInteger(value) : value;
    return isFloatValue(number) ? exact.round(number, floatFormat(to, target)) : undefined;
  }
  if (to.kind === "pointer") return typeof value === "bigint" ? BigInt.asUintN(target.pointerBits, value) : value;
  if (!isInteger(to)) return undefined;
  if (typeof value === "bigint") return wrap(value, to, target);
  if (isFloatValue(value)) {
    const whole = exact.truncate(value);
    return whole !== undefined && fits(whole, to, target) ? whole : undefined;
  }
  const excess = integerBits(to, target) - target.pointerBits;
  return excess === 0 || (excess < 0 && value.kind === "label distance") ? value : undefined;
}

export function unaryConstant(operator: "-" | "~", value: ConstantValue, type: CType, target: Target): Result {
  if (typeof value === "bigint") return convertConstant(operator === "-" ? -value : ~value, type, target);
  if (isFloatValue(value)) return exact.negate(value);
  if (!isElements(value) || !("element" in type)) return undefined;
  // On a complex number, `~` is the conjugate.
  if (type.kind === "complex" && operator === "~") {
    return fromElements([value.elements[0], unaryConstant("-", value.elements[1], type.element, target)]);
  }
  return fromElements(value.elements.map((element) => unaryConstant(operator, element, type.element, target)));
}

export function arithmeticConstant(
  operator: ArithmeticOperator,
  a: Result,
  b: Result,
  type: CType,
  target: Target,
): Result {
  if (a === undefined || b === undefined) return undefined;
  if (typeof a === "bigint" && typeof b === "bigint" && isInteger(type)) {
    if ((operator === "/" || operator === "%") && b === 0n) return undefined;
    if ((operator === "<<" || operator === ">>") && (b < 0n || b >= integerBits(type, target))) return undefined;
    return wrap(INTEGER_OPERATORS[operator](a, b), type, target);
  }
  if (type.kind === "complex") return complexConstant(operator, a, b, type.element, target);
  if (type.kind === "vector" && isElements(a) && isElements(b)) {
    const lane = (left: ConstantValue, index: number) =>
      arithmeticConstant(operator, left, b.elements[index], type.element, target);
    return fromElements(a.elements.map(lane));
  }
  if (isFloatValue(a) && isFloatValue(b)) {
    const result = FLOAT_OPERATORS[operator]?.(a, b);
    return result && convertConstant(result, type, target);
  }
  if (operator === "-" && isAddress(b)) return distanceBetween(a, b);
  if (operator === "+" && isAddress(b) && typeof a === "bigint") return displace(b, a, target);
  if ((operator !== "+" && operator !== "-") || typeof b !== "bigint") return undefined;
  return displace(a, operator === "+" ? b : -b, target);
}

function complexConstant(
  operator: ArithmeticOperator,
  left: ConstantValue,
  right: ConstantValue,
  part: CType,
  target: Target,
): Result {
  const apply = (sign: ArithmeticOperator, x: Result, y: Result) => arithmeticConstant(sign, x, y, part, target);
  const [a, b] = isElements(left) ? left.elements : [left, undefined];
  const [c, d] = isElements(right) ? right.elements : [right, undefined];
  if (operator === "+" || operator === "-") {
    if (b !== undefined) return fromElements([apply(operator, a, c), d === undefined ? b : apply(operator, b, d)]);
    const imaginary = operator === "-" && d !== undefined ? unaryConstant("-", d, part, target) : d;
    return fromElements([apply(operator, a, c), imaginary]);
  }
  if (d === undefined) return fromElements([apply(operator, a, c), apply(operator, b, c)]);
  if (operator === "*" && b === undefined) return fromElements([apply("*", a, c), apply("*", a, d)]);

  const imaginary = b ?? convertConstant(0n, part, target);
  const [ac, ad] = [apply("*", a, c), apply("*", a, d)];
  const [bc, bd] = [apply("*", imaginary, c), apply("*", imaginary, d)];
  const norm = apply("+", apply("*", c, c), apply("*", d, d));
  const parts =
    operator === "*"
      ? [apply("-", ac, bd), apply("+", ad, bc)]
      : [apply("/", apply("+", ac, bd), norm), apply("/", apply("-", bc, ad), norm)];
  // These formulas are wrong once a step overflows (C17 G.5.1), so such results are left to run time.
  const steps = operator === "*" ? parts : [...parts, norm];
  return steps.some((step) => isFloatValue(step) && step.kind !== "finite") ? undefined : fromElements(parts);
}

/** A pointer moved by some bytes. */
export function displace(pointer: Result, bytes: bigint, target: Target): Result {
  if (typeof pointer === "bigint") return BigInt.asUintN(target.pointerBits, pointer + bytes);
  if (!isAddress(pointer)) return undefined;
  return { kind: "address", base: pointer.base, offset: BigInt.asIntN(target.pointerBits, pointer.offset + bytes) };
}

/** The bytes from one pointer up to another. */
export function distanceBetween(to: Result, from: Result): Result {
  if (typeof to === "bigint" && typeof from === "bigint") return to - from;
  if (!isAddress(to) || !isAddress(from)) return undefined;
  if (to.base === from.base) return to.offset - from.offset;
  if (to.base.kind !== "label" || from.base.kind !== "label" || to.offset !== from.offset) return undefined;
  return { kind: "label distance", to: to.base, from: from.base };
}

export function compareConstants(operator: ComparisonOperator, a: Result, b: Result): boolean | undefined {
  if (isFloatValue(a) && isFloatValue(b)) return COMPARISONS[operator](exact.compare(a, b));
  const distance = distanceBetween(a, b);
  if (typeof distance === "bigint") return COMPARISONS[operator](Math.sign(Number(distance)));
  if (operator !== "==" && operator !== "!=") return undefined;
  if (isElements(a) && isElements(b)) {
    const isEqual = a.elements.every((element, index) => compareConstants("==", element, b.elements[index]));
    return isEqual === (operator === "==");
  }
  const isAgainstNull = (a === 0n && truthOf(b)) || (b === 0n && truthOf(a));
  return isAgainstNull ? operator === "!=" : undefined;
}

/** The bytes of a number, or of a vector or complex number, as one integer in the target's byte order. */
export function bitsOfConstant(value: ConstantValue, type: CType, target: Target): bigint | undefined {
  if (typeof value === "bigint") return BigInt.asUintN(sizeOf(type, target) * 8, value);
  if (isFloatValue(value) && type.kind === "float") return encodeFloat(value, floatFormat(type, target));
  if (!isElements(value) || !("element" in type)) return undefined;
  const width = BigInt(sizeOf(type.element, target) * 8);
  let bits = 0n;
  for (const element of target.bigEndian ? value.elements : value.elements.toReversed()) {
    const own = bitsOfConstant(element, type.element, target);
    if (own === undefined) return undefined;
    bits = (bits << width) | own;
  }
  return bits;
}

/** The reverse of `bitsOfConstant`. */
export function constantFromBits(bits: bigint, type: CType, target: Target): Result {
  if (type.kind === "float") return decodeFloat(bits, floatFormat(type, target));
  if (type.kind !== "vector") return type.kind === "complex" ? undefined : convertConstant(bits, type, target);
  const width = sizeOf(type.element, target) * 8;
  const lanes = Array.from({ length: type.length }, (_, index) =>
    constantFromBits(BigInt.asUintN(width, bits >> BigInt(index * width)), type.element, target),
  );
  return fromElements(target.bigEndian ? lanes.reverse() : lanes);
}
