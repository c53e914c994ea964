// What each of C's operators takes and gives (C23 6.5). Each function checks its operands and makes the node.
import { isComplete } from "../constraints.ts";
import { c, qualify } from "../constructors.ts";
import { sizeOf } from "../layout.ts";
import { areCompatible } from "../parse/compatible.ts";
import { compositeType } from "../parse/composite.ts";
import type { Parser } from "../parse/parser.ts";
import { STANDARD_INTEGERS } from "../resolve.ts";
import { spell } from "../spell.ts";
import type { ArithmeticOperator, ComparisonOperator, Expression } from "../syntax/tree.ts";
import { type CType, type CVectorType, isInteger, isRecord } from "../types.ts";
import {
  assignable,
  commonType,
  condition,
  convert,
  folded,
  integer,
  isArithmetic,
  isNullPointer,
  isReal,
  placeholder,
  pointerTo,
  promote,
  promotedType,
  quoted,
  reinterpret,
  rvalue,
  splat,
  unqualified,
  valueType,
} from "./conversions.ts";
import { checkModifiable } from "./objects.ts";

const TAKES_FLOATS = new Set(["+", "-", "*", "/"]);
const COMPARISON_LANES: Record<number, CType> = { 1: c.char, 2: c.short, 4: c.int, 8: c.longLong, 16: c.int128 };

function mismatch(p: Parser, operator: string, left: Expression, right: Expression, offset: number): Error {
  return p.error(`'${operator}' cannot be applied to ${quoted(left)} and ${quoted(right)}`, offset);
}

export function unary(p: Parser, operator: "+" | "-" | "~" | "!", e: Expression, offset: number): Expression {
  const operand = operator === "!" ? condition(p, e) : promote(p, rvalue(p, e));
  const type = operator === "!" ? c.int : operand.type;
  const scalar = type.kind === "vector" ? type.element : type;
  if (!isArithmetic(scalar) || (operator === "~" && scalar.kind === "float")) {
    throw p.error(`'${operator}' cannot be applied to ${quoted(operand)}`, offset);
  }
  const node: Expression =
    operator === "+" ? { kind: "convert", type, offset, operand } : { kind: "unary", type, offset, operator, operand };
  return operand.kind === "integer" ? folded(p, node) : node;
}

/** Takes values, as `rvalue` gives them. */
export function arithmetic(
  p: Parser,
  operator: ArithmeticOperator,
  first: Expression,
  second: Expression,
  offset: number,
): Expression {
  const a = first.type;
  const b = second.type;
  if (a.kind === "pointer" || b.kind === "pointer") return pointerArithmetic(p, operator, first, second, offset);
  if (a.kind === "vector" || b.kind === "vector") {
    const [left, right, type] = vectorOperands(p, operator, first, second, offset);
    if (type.element.kind === "float" && !TAKES_FLOATS.has(operator))
      throw mismatch(p, operator, first, second, offset);
    return { kind: "arithmetic", type, offset, operator, left, right };
  }
  if (!(isInteger(a) && isInteger(b)) && !(TAKES_FLOATS.has(operator) && isArithmetic(a) && isArithmetic(b))) {
    throw mismatch(p, operator, first, second, offset);
  }
  const isShift = operator === "<<" || operator === ">>";
  const type = isShift ? promotedType(first, p.target) : usualType(p, first, second);
  const left = convertOperand(p, first, type);
  const right = isShift ? promote(p, second) : convertOperand(p, second, type);
  const node: Expression = { kind: "arithmetic", type, offset, operator, left, right };
  return left.kind === "integer" && right.kind === "integer" ? folded(p, node) : node;
}

export function usualType(p: Parser, left: Expression, right: Expression): CType {
  return commonType(promotedType(left, p.target), promotedType(right, p.target), p.target);
}

/** A real operand stays real beside a complex one, so that infinities and signed zeros survive (C23 G.5). */
function convertOperand(p: Parser, e: Expression, type: CType): Expression {
  const staysReal = type.kind === "complex" && e.type.kind !== "complex" && type.element.kind === "float";
  return convert(p, e, staysReal ? type.element : type);
}

function vectorOperands(
  p: Parser,
  operator: string,
  first: Expression,
  second: Expression,
  offset: number,
): [Expression, Expression, CVectorType] {
  const type = (first.type.kind === "vector" ? first.type : second.type) as CVectorType;
  const isShift = operator === "<<" || operator === ">>";
  const [left, right] = [first, second].map((operand): Expression | undefined => {
    const own = operand.type;
    if (own.kind !== "vector") {
      return isInteger(own) || (isReal(own) && type.element.kind === "float") ? splat(p, operand, type) : undefined;
    }
    if (!isShift) return reinterpret(p, operand, type);
    return own.length === type.length && isInteger(own.element) ? convert(p, operand, type) : undefined;
  });
  if (!left || !right) throw mismatch(p, operator, first, second, offset);
  return [left, right, type];
}

function checkStride(p: Parser, pointee: CType, offset: number): void {
  if (pointee.kind === "unsupported") throw pointee.error;
  if (isComplete(pointee) || pointee.kind === "void" || pointee.kind === "function") return;
  throw p.error(`arithmetic on a pointer to '${spell(pointee)}' needs its size, but it has none`, offset);
}

function pointerArithmetic(
  p: Parser,
  operator: string,
  left: Expression,
  right: Expression,
  offset: number,
): Expression {
  const ptrdiff = STANDARD_INTEGERS[p.target.dataModel.ptrdiffType];
  const isSwapped = left.type.kind !== "pointer" && operator === "+";
  const pointer = isSwapped ? right : left;
  const other = isSwapped ? left : right;
  const { type } = pointer;
  if (type.kind === "pointer" && (operator === "+" || operator === "-")) {
    checkStride(p, type.pointee, offset);
    if (isInteger(other.type)) {
      const index = convert(p, other, ptrdiff);
      return { kind: "advance", type, offset, pointer, index, isBackward: operator === "-" };
    }
    const pointee = operator === "-" && other.type.kind === "pointer" ? other.type.pointee : undefined;
    if (pointee && areCompatible(unqualified(type.pointee), unqualified(pointee), p.target)) {
      return { kind: "distance", type: ptrdiff, offset, left, right };
    }
  }
  throw mismatch(p, operator, left, right, offset);
}

/** Takes values, as `rvalue` gives them. */
export function comparison(
  p: Parser,
  operator: ComparisonOperator,
  first: Expression,
  second: Expression,
  offset: number,
): Expression {
  const a = first.type;
  const b = second.type;
  if (a.kind === "vector" || b.kind === "vector") {
    const [left, right, { element, length }] = vectorOperands(p, operator, first, second, offset);
    const type = c.vector(COMPARISON_LANES[sizeOf(element, p.target)], length);
    return { kind: "comparison", type, offset, operator, left, right };
  }
  const isAllowed = operator === "==" || operator === "!=" ? isArithmetic : isReal;
  let left = first;
  let right = second;
  if (isAllowed(a) && isAllowed(b)) {
    const type = usualType(p, first, second);
    left = convert(p, first, type);
    right = convert(p, second, type);
  } else if (a.kind === "pointer" && isInteger(b)) {
    right = convert(p, second, a);
  } else if (b.kind === "pointer" && isInteger(a)) {
    left = convert(p, first, b);
  } else if (a.kind !== "pointer" || b.kind !== "pointer") {
    throw mismatch(p, operator, first, second, offset);
  }
  const node: Expression = { kind: "comparison", type: c.int, offset, operator, left, right };
  return left.kind === "integer" && right.kind === "integer" ? folded(p, node) : node;
}

export function logical(p: Parser, operator: "&&" | "||", a: Expression, b: Expression, offset: number): Expression {
  const left = condition(p, a);
  const right = condition(p, b);
  const node: Expression = { kind: "logical", type: c.int, offset, operator, left, right };
  return left.kind === "integer" && right.kind === "integer" ? folded(p, node) : node;
}

export function conditional(p: Parser, test: Expression, a: Expression, b: Expression, offset: number): Expression {
  const first = rvalue(p, a);
  const second = rvalue(p, b);
  const type = conditionalType(p, first, second);
  if (!type)
    throw p.error(`the results of '?:' have incompatible types: ${quoted(first)} and ${quoted(second)}`, offset);
  const arm = (value: Expression) =>
    type.kind === "vector" ? assignable(p, value, type, "this result of '?:'") : convert(p, value, type);
  const [ifTrue, ifFalse] = [arm(first), arm(second)];
  const node: Expression = { kind: "conditional", type, offset, condition: condition(p, test), ifTrue, ifFalse };
  // `1 ? 0 : x` has a constant value, but is no constant expression, and so no null pointer (C23 6.6).
  return [test, ifTrue, ifFalse].every(({ kind }) => kind === "integer") ? folded(p, node) : node;
}

/** C23 6.5.16. Where Clang only warns, as of pointers to different types, this gives what Clang does. */
function conditionalType(p: Parser, first: Expression, second: Expression): CType | undefined {
  const a = first.type;
  const b = second.type;
  if (isArithmetic(a) && isArithmetic(b)) return usualType(p, first, second);
  if (a.kind === "void" || b.kind === "void") return c.void;
  if (isRecord(a) && isRecord(b)) return a.definition === b.definition ? a : undefined;
  if (a.kind === "vector" && b.kind === "vector") return a;
  if (a.kind === "pointer" && isNullPointer(second)) return a;
  if (b.kind === "pointer" && isNullPointer(first)) return b;
  if (a.kind !== "pointer") return b.kind === "pointer" && isInteger(a) ? b : undefined;
  if (b.kind !== "pointer") return isInteger(b) ? a : undefined;
  if (a.pointee === b.pointee) return a;

  const [x, y] = [a.pointee, b.pointee];
  const isCompatible = areCompatible(unqualified(x), unqualified(y), p.target);
  const pointee = isCompatible ? compositeType(x, y) : c.void;
  const isQualified = x.const || y.const || x.volatile || y.volatile;
  const qualifiers = { const: x.const || y.const, volatile: x.volatile || y.volatile };
  return pointerTo(p, isQualified ? qualify(pointee, qualifiers) : pointee);
}

export function assignment(p: Parser, target: Expression, source: Expression, offset: number): Expression {
  checkModifiable(p, target, offset);
  const type = valueType(p, target.type);
  return { kind: "assign", type, offset, target, value: assignable(p, source, type, "the assignment") };
}

/** `target operator= source`. */
export function update(
  p: Parser,
  operator: ArithmeticOperator,
  target: Expression,
  source: Expression,
  offset: number,
  isPostfix = false,
): Expression {
  checkModifiable(p, target, offset);
  const type = valueType(p, target.type);
  const operand = promote(p, rvalue(p, source));
  const oldValue = placeholder(type, offset);
  const operandValue = placeholder(operand.type, offset);
  // The placeholder does not show that the target is a bit-field, which decides how it is promoted.
  const promoted = promotedType(target.kind === "member" && isInteger(target.type) ? target : oldValue, p.target);
  const left = convert(p, oldValue, promoted);
  const computed = arithmetic(p, operator, left, operand.kind === "integer" ? operand : operandValue, offset);
  const result = assignable(p, computed, type, "the assignment");
  return { kind: "update", type, offset, operator, target, operand, oldValue, operandValue, result, isPostfix };
}

export function increment(
  p: Parser,
  token: string,
  target: Expression,
  offset: number,
  isPostfix: boolean,
): Expression {
  return update(p, token === "++" ? "+" : "-", target, integer(1n, c.int, offset), offset, isPostfix);
}
