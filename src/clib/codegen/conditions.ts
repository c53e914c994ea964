// Truth values: comparisons, the logical operators, and branches on them.
import type { Label } from "../../build/scopes/labels.ts";
import { truthOf } from "../../c/syntax/constant-operators.ts";
import { evaluate } from "../../c/syntax/evaluate.ts";
import type { Comparison, ComparisonOperator, Expression } from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import { ConstantInt } from "../../ir/constants.ts";
import type { FloatPredicate, IntPredicate } from "../../ir/opcodes.ts";
import { scalarOf } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { emitValue } from "./expressions.ts";
import type { Frame } from "./frame.ts";

const PREDICATES: Record<ComparisonOperator, { signed: IntPredicate; unsigned: IntPredicate; float: FloatPredicate }> =
  {
    "==": { signed: "eq", unsigned: "eq", float: "oeq" },
    "!=": { signed: "ne", unsigned: "ne", float: "une" },
    "<": { signed: "slt", unsigned: "ult", float: "olt" },
    ">": { signed: "sgt", unsigned: "ugt", float: "ogt" },
    "<=": { signed: "sle", unsigned: "ule", float: "ole" },
    ">=": { signed: "sge", unsigned: "uge", float: "oge" },
  };

/** Whether a condition holds, if that is known now. The code that it rules out need not be generated. */
export function knownTruth(f: Frame, condition: Expression): boolean | undefined {
  return truthOf(evaluate(condition, f.target));
}

function compare(f: Frame, operator: ComparisonOperator, left: Value, right: Value, type: CType): Value {
  const { b } = f;
  if (type.kind === "complex") {
    const [real, imaginary] = [0, 1].map((part) =>
      compare(f, operator, b.extractValue(left, part), b.extractValue(right, part), type.element),
    );
    return operator === "==" ? b.and(real, imaginary) : b.or(real, imaginary);
  }
  const predicates = PREDICATES[operator];
  if (scalarOf(left.type).kind === "float") return b.fcmp(predicates.float, left, right);
  return b.icmp(type.kind !== "pointer" && f.shape(type).signed ? predicates.signed : predicates.unsigned, left, right);
}

/** An `i1`, or for vectors a vector of them. */
export function emitComparison(f: Frame, { operator, left, right }: Comparison): Value {
  return compare(f, operator, emitValue(f, left), emitValue(f, right), left.type);
}

export function isNonZero(f: Frame, value: Value, type: CType): Value {
  if (type.kind === "bool") return value;
  const zero = type.kind === "complex" ? f.b.aggregate(value.type, [0, 0]) : value.type.zero();
  return compare(f, "!=", value, zero, type);
}

/** Whether a scalar is other than zero, as an `i1`. */
export function emitCondition(f: Frame, e: Expression): Value {
  const { b } = f;
  if (e.kind === "comparison") return emitComparison(f, e);
  if (e.kind === "unary" && e.operator === "!") return b.not(emitCondition(f, e.operand));
  if (e.kind !== "logical") return isNonZero(f, emitValue(f, e), e.type);
  const left = emitCondition(f, e.left);
  const right = () => emitCondition(f, e.right);
  if (left instanceof ConstantInt) return (left.unsigned === 0n) === (e.operator === "&&") ? left : right();
  return e.operator === "&&" ? b.logicalAnd(left, right) : b.logicalOr(left, right);
}

/** Jumps by a condition. The logical operators become branches, with no value in between. */
export function branchOn(f: Frame, e: Expression, ifTrue: Label, ifFalse: Label): void {
  const { b } = f;
  if (e.kind === "unary" && e.operator === "!") {
    branchOn(f, e.operand, ifFalse, ifTrue);
  } else if (e.kind === "logical") {
    const isAnd = e.operator === "&&";
    const rest = b.label(isAnd ? "and.rhs" : "or.rhs");
    branchOn(f, e.left, isAnd ? rest : ifTrue, isAnd ? ifFalse : rest);
    b.place(rest);
    f.at(e.right.offset);
    branchOn(f, e.right, ifTrue, ifFalse);
  } else {
    const truth = emitCondition(f, e);
    if (truth instanceof ConstantInt) b.goto(truth.unsigned === 0n ? ifFalse : ifTrue);
    else b.condBr(truth, ifTrue, ifFalse);
  }
}
