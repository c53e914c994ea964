// System V AMD64 ABI, 3.2.3 "Parameter Passing".
import { sizeOf } from "../../c/layout.ts";
import type { ResolvedType } from "../../c/resolve.ts";
import { isRecord } from "../../c/types.ts";
import { structType } from "../../ir/compound-types.ts";
import { double, float, i128, intType, x86_fp80 } from "../../ir/types.ts";
import { type Target, widestX86Vector } from "../../target/target.ts";
import { losesData } from "../data-bytes.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyResult, Subject, WHOLE_UNION } from "../rules.ts";
import { hasFlexibleArray, isAggregate, isNarrowInteger } from "../shapes.ts";
import { type Classes, classesOf, type EightbyteClass, isInt128Vector } from "./x86-64-classes.ts";
import { eightbytePair, integerEightbyte, sseEightbyte, wholeVector } from "./x86-64-eightbytes.ts";

/** A number of registers of each kind. */
export interface Registers {
  integer: number;
  sse: number;
}

/** How an argument of some type is passed, whatever comes before it. */
interface Plan {
  /** Absent if it always goes on the stack. */
  readonly inRegisters: (Registers & { readonly passing: Passing }) | undefined;
  /** Worked out on first need: with some integer register left, and with none. */
  readonly onStack: [Passing | undefined, Passing | undefined];
  readonly whyOnStack: string;
}

interface Known {
  readonly results: WeakMap<ResolvedType, Passing>;
  readonly named: WeakMap<ResolvedType, Plan>;
  readonly variadic: WeakMap<ResolvedType, Plan>;
}

/** A header passes the same few types thousands of times, and finding their eightbytes is slow. */
const known = new WeakMap<Target, Known>();

export function classifySysV64(call: Call): Classified {
  const { target } = call;
  const { results, named, variadic } =
    known.get(target) ??
    remember(known, target, { results: new WeakMap(), named: new WeakMap(), variadic: new WeakMap() });
  const result = classifyResult(
    call,
    (value) => results.get(value.type) ?? remember(results, value.type, classifyReturned(value)),
  );
  const left: Registers = { integer: result.kind === "indirect" ? 5 : 6, sse: 8 };
  const args = call.args.map((type, index) => {
    if (call.isNonCopyable(type)) {
      left.integer = Math.max(left.integer - 1, 0);
      return new Subject(type, target, "argument").nonCopyable();
    }
    const isNamed = index < call.fixedCount;
    const plans = isNamed ? named : variadic;
    const plan = plans.get(type) ?? remember(plans, type, planFor(new Subject(type, target, "argument"), isNamed));
    const needed = plan.inRegisters;
    if (needed && needed.integer <= left.integer && needed.sse <= left.sse) {
      left.integer -= needed.integer;
      left.sse -= needed.sse;
      return needed.passing;
    }
    const variant = left.integer === 0 ? 1 : 0;
    plan.onStack[variant] ??= onStack(
      new Subject(type, target, needed ? "opaque argument" : "argument"),
      left,
      plan.whyOnStack,
    );
    return plan.onStack[variant];
  });
  return { result, args };
}

function remember<Key extends object, Value>(map: WeakMap<Key, Value>, key: Key, value: Value): Value {
  map.set(key, value);
  return value;
}

function planFor(value: Subject, isNamed: boolean): Plan {
  const classes = classesOf(value.type, 0, isNamed, value.target);
  const needed = registersFor(classes);
  const onStack: Plan["onStack"] = [undefined, undefined];
  if (!needed) return { inRegisters: undefined, onStack, whyOnStack: memoryReason(value, classes) };
  const passing = inRegisters(value, classes);
  // A bit-field stored in an i128 is passed as one, even if its second eightbyte is all padding.
  const { integer, sse } = passing.kind === "direct" && passing.irType === i128 ? { integer: 2, sse: 0 } : needed;
  return { inRegisters: { integer, sse, passing }, onStack, whyOnStack: "too few registers are left" };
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
  let note = "";
  const eightbyte = (kind: EightbyteClass, offset: number) => {
    if (kind === "INTEGER") return integerEightbyte(type, offset, target);
    const irType = sseEightbyte(type, offset, target);
    if (!losesData(type, irType, target, offset, offset + 8)) return irType;
    note = `, ${WHOLE_UNION}`;
    return sizeOf(type, target) - offset > 4 ? double : float;
  };

  if (low === "NO_CLASS") {
    if (high === "NO_CLASS") return value.ignore("holds no data");
    return value.coerce(eightbyte(high, 8), `padding, then class ${high}${note}`, { offset: 8 });
  }
  if (isNarrowInteger(type, target, 32)) return value.scalar();
  if (high === "NO_CLASS") return value.coerce(eightbyte(low, 0), `class ${low}${note}`);
  const reason = `classes ${low}, ${high}`;
  if (high === "SSEUP") return value.coerce(wholeVector(type, target), reason);
  const first = eightbyte(low, 0);
  return value.coerce(first === i128 ? first : eightbytePair(first, eightbyte(high, 8), target), reason + note);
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
