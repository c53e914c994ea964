// Folds operations on constants. One whose result would be poison or undefined, such as a division by zero or an
// overflow under `nsw`, is left as an instruction: folding it would hide the mistake.

import { ConstantExpression, EXPRESSION_OPCODES, type ExpressionOpcode } from "../ir/constant-expression.ts";
import { CompoundConstant, ConstantFloat, ConstantInt, wrappedInt } from "../ir/constants.ts";
import { FLAG_BITS, type IntPredicate, type Opcode } from "../ir/opcodes.ts";
import { type FloatType, type IntegerType, i1, type Type } from "../ir/types.ts";
import type { Constant, Value } from "../ir/value.ts";
import { convertFloatBits, decodeFloat, encodeFloat, exactInteger } from "../support/floats.ts";
import { lazy } from "../support/lazy.ts";
import type { Core } from "./core.ts";

type Arithmetic = (a: bigint, b: bigint) => bigint;

interface Folding {
  readonly compute: Arithmetic;
  /** How it reads its operands, where that matters. */
  readonly reads?: "signed";
  /** What `exact` or `disjoint` promises to be zero. */
  readonly lost?: Arithmetic;
  readonly right?: "divisor" | "shift";
}

const remainder: Arithmetic = (a, b) => a % b;
const shiftedOut: Arithmetic = (a, b) => a & ((1n << b) - 1n);

const foldings = lazy(
  (): Partial<Record<Opcode, Folding>> => ({
    add: { compute: (a, b) => a + b },
    sub: { compute: (a, b) => a - b },
    mul: { compute: (a, b) => a * b },
    and: { compute: (a, b) => a & b },
    or: { compute: (a, b) => a | b, lost: (a, b) => a & b },
    xor: { compute: (a, b) => a ^ b },
    udiv: { compute: (a, b) => a / b, lost: remainder, right: "divisor" },
    sdiv: { compute: (a, b) => a / b, lost: remainder, right: "divisor", reads: "signed" },
    urem: { compute: remainder, right: "divisor" },
    srem: { compute: remainder, right: "divisor", reads: "signed" },
    shl: { compute: (a, b) => a << b, right: "shift" },
    lshr: { compute: (a, b) => a >> b, lost: shiftedOut, right: "shift" },
    ashr: { compute: (a, b) => a >> b, lost: shiftedOut, right: "shift", reads: "signed" },
  }),
);

const fitsSigned = (value: bigint, { bits }: IntegerType): boolean => BigInt.asIntN(bits, value) === value;
const fitsUnsigned = (value: bigint, { bits }: IntegerType): boolean => BigInt.asUintN(bits, value) === value;

// A constant is written out in full wherever it is used, so a chain of folds would make the text grow quadratically,
// or exponentially. These limits count the constants in one tree.

/** In a function, a larger expression becomes an instruction, which later ones refer to by name. */
const MAX_EXPRESSION_PARTS = 32;
/** The limit for an element of an aggregate, and for an expression that a builder with no position computes. */
const MAX_CONSTANT_PARTS = 1024;

/** What is left of `budget` after one is taken for each constant in a tree. It stops once that is negative. */
function spend(budget: number, constant: Value): number {
  let left = budget - 1;
  if (!(constant instanceof CompoundConstant)) return left;
  for (let index = 0; index < constant.operands.length && left >= 0; index++)
    left = spend(left, constant.operands[index]);
  return left;
}

/** Whether the result of a fold is small enough to use in place of an instruction. */
export function keepsFolded(core: Core, operation: string, folded: Constant): boolean {
  if (core.current !== undefined) return spend(MAX_EXPRESSION_PARTS, folded) >= 0;
  if (spend(MAX_CONSTANT_PARTS, folded) >= 0) return true;
  const fix = "Add up the offsets in JavaScript, and apply them in one step";
  return core.fail(operation, `a constant expression can have at most ${MAX_CONSTANT_PARTS} parts. ${fix}`);
}

/** Whether a constant is small enough to become an element of a folded aggregate. An initialiser's may be any size. */
export function nestsInAggregate(core: Core, element: Constant): boolean {
  return core.current === undefined || spend(MAX_CONSTANT_PARTS, element) >= 0;
}

/** A constant expression, where LLVM has one for the opcode and an operand is known only to the linker. */
function expressionOf(opcode: Opcode, type: Type, operands: Constant[], bits: number): Constant | undefined {
  const exists = (EXPRESSION_OPCODES as readonly string[]).includes(opcode);
  return exists ? new ConstantExpression(opcode as ExpressionOpcode, type, operands, bits) : undefined;
}

export function foldBinary(opcode: Opcode, left: Constant, right: Constant, bits: number): Constant | undefined {
  if (!(left instanceof ConstantInt && right instanceof ConstantInt)) {
    const isSymbolic = left.kind === "expression" || right.kind === "expression";
    return isSymbolic ? expressionOf(opcode, left.type, [left, right], bits) : undefined;
  }
  const { type } = left;
  const { compute, lost, reads, right: role } = foldings()[opcode] as Folding;
  const signedRight = role === "shift" ? right.unsigned : right.signed;
  const [a, b] = reads === "signed" ? [left.signed, signedRight] : [left.unsigned, right.unsigned];
  if (role === "shift" && b >= type.bits) return undefined;
  if (role === "divisor" && (b === 0n || (reads === "signed" && !fitsSigned(a / b, type)))) return undefined;
  if (bits & (FLAG_BITS.exact | FLAG_BITS.disjoint) && lost?.(a, b) !== 0n) return undefined;
  if (bits & FLAG_BITS.nuw && !fitsUnsigned(compute(a, b), type)) return undefined;
  if (bits & FLAG_BITS.nsw && !fitsSigned(compute(left.signed, signedRight), type)) return undefined;
  return wrappedInt(type, compute(a, b));
}

export function foldCompare(
  predicate: IntPredicate,
  left: ConstantInt,
  right: ConstantInt,
  bits: number,
): Constant | undefined {
  if (bits & FLAG_BITS.samesign && left.raw < 0 !== right.raw < 0) return undefined;
  const [a, b] = predicate[0] === "s" ? [left.signed, right.signed] : [left.unsigned, right.unsigned];
  const outcomes = { eq: a === b, ne: a !== b, gt: a > b, ge: a >= b, lt: a < b, le: a <= b };
  return i1.const(outcomes[predicate.slice(-2) as keyof typeof outcomes]);
}

function foldIntCast(opcode: Opcode, value: ConstantInt, to: Type, bits: number): Constant | undefined {
  if (bits & FLAG_BITS.nneg && value.raw < 0) return undefined;
  const read = opcode === "sext" || opcode === "sitofp" ? value.signed : value.unsigned;
  if (to.kind === "float") return to.fromBits(opcode === "bitcast" ? read : encodeFloat(exactInteger(read), to.format));
  if (to.kind !== "integer") return expressionOf(opcode, to, [value], 0);
  if (bits & FLAG_BITS.nuw && !fitsUnsigned(read, to)) return undefined;
  if (bits & FLAG_BITS.nsw && !fitsSigned(value.signed, to)) return undefined;
  return wrappedInt(to, read);
}

function foldFloatCast(
  opcode: Opcode,
  { bits, type }: ConstantFloat,
  to: IntegerType | FloatType,
): Constant | undefined {
  if (opcode === "bitcast") return to.kind === "integer" ? wrappedInt(to, bits) : to.fromBits(bits);
  const exact = decodeFloat(bits, type.format);
  if (to.kind === "float")
    return exact.kind === "nan" ? undefined : to.fromBits(convertFloatBits(bits, type.format, to.format));
  if (exact.kind !== "finite") return undefined;
  const whole = (exact.negative ? -exact.numerator : exact.numerator) / exact.denominator;
  return (opcode === "fptosi" ? fitsSigned : fitsUnsigned)(whole, to) ? wrappedInt(to, whole) : undefined;
}

export function foldCast(opcode: Opcode, value: Constant, to: Type, bits: number): Constant | undefined {
  // The order of ppc_fp128's halves in an integer depends on the target.
  const isPair = (type: Type): boolean => type.kind === "float" && type.format === "ppc_fp128";
  if (opcode === "bitcast" && (isPair(to) || isPair(value.type) || to.kind === "x86_amx")) return undefined;
  if (value instanceof ConstantInt) return foldIntCast(opcode, value, to, bits);
  if (value instanceof ConstantFloat && (to.kind === "integer" || to.kind === "float"))
    return foldFloatCast(opcode, value, to);
  return expressionOf(opcode, to, [value], 0);
}
