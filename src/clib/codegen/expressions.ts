// The value of an expression. This file chooses by kind; the work is in the files that it imports.
import { copyBytes, type Place, temporary } from "../../abi/emit/memory.ts";
import type { Conditional, Expression } from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import type { Block } from "../../ir/block.ts";
import { wrappedInt } from "../../ir/constants.ts";
import type { FloatType, IntegerType, StructType, VectorType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { encodeFloat } from "../../support/floats.ts";
import { emitAdvance, emitArithmetic, emitDistance, emitUnary } from "./arithmetic.ts";
import { emitAssignment, emitUpdate } from "./assignments.ts";
import { emitBuiltin } from "./builtins.ts";
import { emitCall } from "./calls.ts";
import { branchOn, emitComparison, emitCondition, knownTruth } from "./conditions.ts";
import { emitConversion, emitReinterpretation } from "./conversions.ts";
import type { Frame, Result } from "./frame.ts";
import { emitLoad, emitLvalue, isInMemory, load, variablePlace } from "./lvalues.ts";
import { emitStatement } from "./statements.ts";
import { emitSize, setLength } from "./variable-lengths.ts";

/** An expression whose value is an IR value: a scalar, a vector or a complex number. */
export function emitValue(f: Frame, e: Expression): Value {
  return emit(f, e) as Value;
}

/** An expression of struct, union or array type. The memory may be an object of the program, so only read it. */
export function emitAggregate(f: Frame, e: Expression): Place {
  return emit(f, e) as Place;
}

export function emit(f: Frame, e: Expression): Result {
  const { b } = f;
  switch (e.kind) {
    case "load":
      return emitLoad(f, e.operand);
    case "integer":
      return wrappedInt(f.shape(e.type).value as IntegerType, e.value);
    case "convert":
      return emitConversion(f, e.operand, e.type);
    case "address":
      return emitLvalue(f, e.operand).address;
    case "call":
      return emitCall(f, e);
    case "assign":
      return emitAssignment(f, e.target, e.value, true);
    case "arithmetic":
      return emitArithmetic(f, e);
    case "advance":
      return emitAdvance(f, e, emitValue(f, e.pointer), emitValue(f, e.index));
    case "update":
      return emitUpdate(f, e);
    case "placeholder":
      return f.placeholders.get(e);
    case "comparison":
      if (e.type.kind === "vector") return b.sext(emitComparison(f, e), f.shape(e.type).value);
      return b.zext(emitComparison(f, e), f.shape(e.type).value);
    case "logical":
      return b.zext(emitCondition(f, e), f.shape(e.type).value);
    case "unary":
      return e.operator === "!" ? b.zext(emitCondition(f, e), f.shape(e.type).value) : emitUnary(f, e);
    case "conditional":
      return emitConditional(f, e);
    case "comma":
      for (const effect of e.effects) emitEffects(f, effect);
      return emit(f, e.value);
    case "float": {
      const type = f.shape(e.type).value as FloatType;
      return type.fromBits(encodeFloat(e.value, type.format));
    }
    case "distance":
      return emitDistance(f, e.left, e.right, e.type);
    case "let":
      f.placeholders.set(e.placeholder, emit(f, e.value));
      return emit(f, e.body);
    case "builtin":
      return emitBuiltin(f, e);
    case "reinterpret":
      return emitReinterpretation(f, e.operand, e.type);
    case "elements": {
      const elements = e.elements.map((element) => emitValue(f, element));
      return b.aggregate(f.shape(e.type).value as VectorType | StructType, elements);
    }
    case "statements":
      emitStatement(f, e.body);
      f.reopen();
      return e.result && load(f, variablePlace(f, e.result), e.type);
    case "label address":
      return f.unit.labelAddress(e.label);
    case "linked":
      return e.base.value;
    case "set length":
      return void setLength(f, e.length);
    case "variable size":
      return emitSize(f, e.measured);
    default:
      // A part of something that is no object, such as `f().x`.
      return load(f, emitLvalue(f, e), e.type);
  }
}

/** An expression whose value is not used. */
export function emitEffects(f: Frame, e: Expression): void {
  const { kind } = e;
  if (kind === "assign") {
    emitAssignment(f, e.target, e.value, false);
  } else if (kind === "integer") {
    // Macros that are switched off leave many of these.
  } else if (kind !== "load") {
    emit(f, e);
  } else if (e.operand.type.volatile || e.operand.type.kind === "atomic") {
    const value = emit(f, e);
    if (isInMemory(e.type)) copyOf(f, value as Place, e.type);
  } else if (e.operand.kind !== "variable") {
    emitLvalue(f, e.operand);
  }
}

/** A private copy of an aggregate. */
function copyOf(f: Frame, from: Place, type: CType): Place {
  const copy = temporary(f.b, type);
  copyBytes(f.b, copy, from, f.shape(type).size);
  return copy;
}

function emitConditional(f: Frame, { condition, ifTrue, ifFalse, type }: Conditional): Result {
  const { b } = f;
  const known = knownTruth(f, condition);
  if (known !== undefined) return emit(f, known ? ifTrue : ifFalse);

  const [then, otherwise, end] = [b.label("cond.true"), b.label("cond.false"), b.label("cond.end")];
  const place = isInMemory(type) ? temporary(b, type) : undefined;
  const incoming: [Value, Block][] = [];
  branchOn(f, condition, then, otherwise);
  for (const label of [then, otherwise]) {
    b.place(label);
    const arm = label === then ? ifTrue : ifFalse;
    if (place) copyBytes(b, place, emitAggregate(f, arm), f.shape(type).size);
    else if (type.kind === "void") emitEffects(f, arm);
    else incoming.push([emitValue(f, arm), b.block]);
    b.goto(end);
  }
  b.place(end);
  return incoming.length === 0 ? place : b.phi(f.shape(type).value, incoming);
}
