// System V AMD64 ABI, 3.2.3 "Parameter Passing".
import { sizeOf } from "../../c/layout.ts";
import { isRecord } from "../../c/types.ts";
import { i128, intType, structType, x86_fp80 } from "../../ir/types.ts";
import { widestX86Vector } from "../../target/target.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyResult, Subject } from "../rules.ts";
import { hasFlexibleArray, isAggregate, isNarrowInteger } from "../shapes.ts";
import { type Classes, classesOf, type EightbyteClass, isInt128Vector } from "./x86-64-classes.ts";
import { eightbytePair, integerEightbyte, sseEightbyte, wholeVector } from "./x86-64-eightbytes.ts";

/** A number of registers of each kind. */
export interface Registers {
  integer: number;
  sse: number;
}

export function classifySysV64(call: Call): Classified {
  const { target } = call;
  const result = classifyResult(call, classifyReturned);
  const left: Registers = { integer: result.kind === "indirect" ? 5 : 6, sse: 8 };
  const args = call.args.map((type, index) => {
    const value = new Subject(type, target, "argument");
    if (call.isNonCopyable(type)) {
      left.integer = Math.max(left.integer - 1, 0);
      return value.nonCopyable();
    }
    const classes = classesOf(value.type, 0, index < call.fixedCount, target);
    const needed = registersFor(classes);
    if (!needed) return onStack(value, left, memoryReason(value, classes));
    const passing = inRegisters(value, classes);
    // A bit-field stored in an i128 travels as one, even if its second eightbyte is all padding.
    if (passing.kind === "direct" && passing.irType === i128) Object.assign(needed, { integer: 2, sse: 0 });
    if (needed.integer > left.integer || needed.sse > left.sse) {
      return onStack(new Subject(type, target, "opaque argument"), left, "too few registers are left");
    }
    left.integer -= needed.integer;
    left.sse -= needed.sse;
    return passing;
  });
  return { result, args };
}

/** The registers that an argument of these classes takes, or `undefined` if it always goes on the stack. */
export function registersFor([low, high]: Classes): Registers | undefined {
  if (low === "MEMORY" || low === "X87" || low === "COMPLEX_X87") return undefined;
  return {
    integer: Number(low === "INTEGER") + Number(high === "INTEGER"),
    sse: Number(low === "SSE") + Number(high === "SSE" || high === "X87UP"),
  };
}

function classifyReturned(value: Subject): Passing {
  const { type, target } = value;
  const classes = classesOf(type, 0, true, target);
  switch (classes[0]) {
    case "MEMORY":
      return isAggregate(type) || type.kind === "bitint"
        ? value.indirect(memoryReason(value, classes))
        : value.scalar();
    case "X87":
      if (classes[1] === "X87UP") return value.coerce(x86_fp80, "class X87");
      return inRegisters(value, classes);
    case "COMPLEX_X87":
      return value.coerce(structType([x86_fp80, x86_fp80]), "class COMPLEX_X87");
    default:
      return inRegisters(value, classes);
  }
}

function inRegisters(value: Subject, [low, high]: Classes): Passing {
  const { type, target } = value;
  const eightbyte = (kind: EightbyteClass, offset: number) =>
    (kind === "INTEGER" ? integerEightbyte : sseEightbyte)(type, offset, target);

  if (low === "NO_CLASS") {
    if (high === "NO_CLASS") return value.ignore("holds no data");
    return value.coerce(eightbyte(high, 8), `padding, then class ${high}`, { offset: 8 });
  }
  if (isNarrowInteger(type, target, 32)) return value.scalar();
  if (high === "NO_CLASS") return value.coerce(eightbyte(low, 0), `class ${low}`);
  const reason = `classes ${low}, ${high}`;
  if (high === "SSEUP") return value.coerce(wholeVector(type, target), reason);
  const first = eightbyte(low, 0);
  return value.coerce(first === i128 ? first : eightbytePair(first, eightbyte(high, 8), target), reason);
}

function onStack(value: Subject, left: Registers, reason: string): Passing {
  const { type, target } = value;
  const size = sizeOf(type, target);
  const isOddVector =
    type.kind === "vector" && (size <= 8 || size > widestX86Vector(target) || isInt128Vector(type, target));
  // The back end finds the stack by itself for a plain scalar.
  if (!isAggregate(type) && !isOddVector && type.kind !== "bitint") return { ...value.scalar(), reason };
  const align = Math.max(value.align, 8);
  // With no integer register left, an integer lands in the same stack slot as a copy would.
  if (left.integer === 0 && align === 8 && size <= 8 && size > 0) return value.coerce(intType(size * 8), reason);
  return value.indirect(reason, { byval: true, align });
}

function memoryReason({ type, target }: Subject, [low]: Classes): string {
  if (low !== "MEMORY") return `class ${low}`;
  if (hasFlexibleArray(type)) return "class MEMORY: has a flexible array member";
  if (sizeOf(type, target) > 16) return "class MEMORY: larger than 16 bytes";
  return isRecord(type) ? "class MEMORY: a member is unaligned, or fits no register" : "class MEMORY";
}
