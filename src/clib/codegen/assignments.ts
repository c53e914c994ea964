// Assignments, compound assignments, `++` and `--`. Operands are evaluated in the order that Clang uses.
import type { Expression, Update } from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import { intType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { updateAtomic } from "./atomics.ts";
import { emit, emitValue } from "./expressions.ts";
import type { Frame, Lvalue, Result } from "./frame.ts";
import { emitLvalue, isInMemory, load, store } from "./lvalues.ts";

export function emitAssignment(f: Frame, target: Expression, source: Expression, isUsed: boolean): Result {
  const { type } = target;
  if (isInMemory(type)) {
    const place = emitLvalue(f, target);
    store(f, place, type, emit(f, source));
    return place;
  }
  const value = emit(f, source);
  const place = emitLvalue(f, target);
  store(f, place, type, value);
  return isUsed && place.bitRange ? asStored(f, place, type, value as Value) : value;
}

/** What an object holds after a value is stored in it: a bit-field keeps only its own bits. */
function asStored(f: Frame, { bitRange }: Lvalue, type: CType, value: Value): Value {
  if (!bitRange) return value;
  return f.b.intCast(f.b.trunc(value, intType(bitRange.bits)), value.type, { signed: f.shape(type).signed });
}

export function emitUpdate(f: Frame, e: Update): Value {
  const { type } = e.target;
  const operand = emitValue(f, e.operand);
  const place = emitLvalue(f, e.target);
  const compute = (old: Value): Value => {
    f.placeholders.set(e.oldValue, old).set(e.operandValue, operand);
    return emitValue(f, e.result);
  };
  if (type.kind === "atomic") {
    const { before, after } = updateAtomic(f, place, type, e, operand, compute);
    return e.isPostfix ? before : after;
  }
  const old = load(f, place, type) as Value;
  const value = compute(old);
  store(f, place, type, value);
  return e.isPostfix ? old : asStored(f, place, type, value);
}
