// Arithmetic on numbers, vectors and pointers.
import type { Builder } from "../../build/builder.ts";
import { strideOf } from "../../c/syntax/evaluate.ts";
import {
  type Advance,
  type Arithmetic,
  type ArithmeticOperator,
  type Expression,
  hasVariableSize,
  type Unary,
} from "../../c/syntax/tree.ts";
import type { CPointerType, CType } from "../../c/types.ts";
import { ConstantInt } from "../../ir/constants.ts";
import { float, i8, scalarOf } from "../../ir/types.ts";
import { Constant, type Value } from "../../ir/value.ts";
import type { ProcessorFamily } from "../../target/features.ts";
import { complexArithmetic, complexUnary } from "./complex.ts";
import { emitValue } from "./expressions.ts";
import type { Frame } from "./frame.ts";
import { emitSize } from "./variable-lengths.ts";

export const IN_BOUNDS = { inbounds: true };
/** Signed overflow is undefined in C, which LLVM may rely on. */
const NO_SIGNED_WRAP = { nsw: true };

/** The CPU feature with which each family computes in `_Float16` itself; "" if it always does. */
const HALF_ARITHMETIC: Partial<Record<ProcessorFamily, string>> = {
  x86: "avx512fp16",
  aarch64: "",
  arm: "fullfp16",
  riscv: "zfh",
  nvptx: "",
};

/** Applies an operator to two integers, two floats, or two vectors of them. */
export function apply(b: Builder, operator: ArithmeticOperator, left: Value, right: Value, signed: boolean): Value {
  const isFloat = scalarOf(left.type).kind === "float";
  const flags = signed && left.type.kind === "integer" ? NO_SIGNED_WRAP : undefined;
  switch (operator) {
    case "+":
      return isFloat ? b.fadd(left, right) : b.add(left, right, flags);
    case "-":
      return isFloat ? b.fsub(left, right) : b.sub(left, right, flags);
    case "*":
      return isFloat ? b.fmul(left, right) : b.mul(left, right, flags);
    case "/":
      return isFloat ? b.fdiv(left, right) : signed ? b.sdiv(left, right) : b.udiv(left, right);
    case "%":
      return signed ? b.srem(left, right) : b.urem(left, right);
    case "&":
      return b.and(left, right);
    case "|":
      return b.or(left, right);
    case "^":
      return b.xor(left, right);
    default: {
      const count = right.type === left.type ? right : b.intCast(right, left.type, { signed: false });
      return operator === "<<" ? b.shl(left, count) : signed ? b.ashr(left, count) : b.lshr(left, count);
    }
  }
}

export function emitArithmetic(f: Frame, e: Arithmetic): Value {
  const { type } = e;
  if (hasExcessPrecision(f, type)) return f.b.fptrunc(emitInFloat(f, e), f.shape(type).value);
  const left = emitValue(f, e.left);
  const right = emitValue(f, e.right);
  if (type.kind === "complex") return complexArithmetic(f, e.operator, left, right, type);
  return apply(f.b, e.operator, left, right, f.shape(type).signed);
}

/** Where the CPU has no 16-bit arithmetic, Clang computes a whole expression in `float` and rounds once. */
function hasExcessPrecision({ target }: Frame, type: CType): boolean {
  if (type.kind !== "float" || (type.name !== "_Float16" && type.name !== "__bf16")) return false;
  const feature = type.name === "_Float16" && target.family ? HALF_ARITHMETIC[target.family] : undefined;
  return feature !== "" && !(feature && target.hasFeature(feature));
}

function emitInFloat(f: Frame, e: Expression): Value {
  if (e.kind === "arithmetic") return apply(f.b, e.operator, emitInFloat(f, e.left), emitInFloat(f, e.right), false);
  return e.kind === "unary" ? f.b.fneg(emitInFloat(f, e.operand)) : f.b.fpext(emitValue(f, e), float);
}

export function negate(b: Builder, value: Value, signed: boolean): Value {
  if (scalarOf(value.type).kind === "float") return b.fneg(value);
  return b.neg(value, signed && value.type.kind === "integer" ? NO_SIGNED_WRAP : undefined);
}

/** `-` and `~`. */
export function emitUnary(f: Frame, { operator, operand, type }: Unary): Value {
  const value = emitValue(f, operand);
  if (type.kind === "complex") return complexUnary(f, operator, value);
  return operator === "~" ? f.b.not(value) : negate(f.b, value, f.shape(type).signed);
}

export function emitAdvance(f: Frame, { type, isBackward }: Advance, pointer: Value, count: Value): Value {
  const { b } = f;
  const { pointee } = type as CPointerType;
  if (count instanceof ConstantInt && count.signed === 0n) return pointer;
  const index = isBackward ? b.neg(count) : count;
  if (hasVariableSize(pointee)) return b.ptrAdd(pointer, b.mul(index, emitSize(f, pointee)), IN_BOUNDS);
  const element = pointee.kind === "void" || pointee.kind === "function" ? i8 : f.shape(pointee).memory;
  // Old code makes a pointer from an integer by adding it to null.
  if (pointer.kind === "zero") return b.inttoptr(b.mul(index, strideOf(pointee, f.target)), pointer.type);
  const isAbsolute = pointer instanceof Constant && pointer.kind === "expression";
  return b.gep(element, pointer, [index], isAbsolute || pointee.kind === "function" ? undefined : IN_BOUNDS);
}

export function emitDistance(f: Frame, left: Expression, right: Expression, type: CType): Value {
  const { b } = f;
  const { pointee } = left.type as CPointerType;
  const { value: integer } = f.shape(type);
  const [to, from] = [emitValue(f, left), emitValue(f, right)];
  const bytes = b.sub(b.ptrtoint(to, integer), b.ptrtoint(from, integer));
  const stride = hasVariableSize(pointee) ? emitSize(f, pointee) : strideOf(pointee, f.target);
  return stride === 1 ? bytes : b.sdiv(bytes, stride, { exact: true });
}
