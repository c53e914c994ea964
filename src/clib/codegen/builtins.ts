// Calls of builtins. Most go to the functions of src/builtins/, with their arguments in the form that those take.
import { builtins, callBuiltin } from "../../builtins/index.ts";
import type { CheckedResult } from "../../builtins/overflow.ts";
import { c } from "../../c/constructors.ts";
import { isFloatValue } from "../../c/syntax/constant-operators.ts";
import { evaluate } from "../../c/syntax/evaluate.ts";
import type { BuiltinCall, Expression } from "../../c/syntax/tree.ts";
import type { CPointerType } from "../../c/types.ts";
import { vaArg } from "../../interop/functions/variadic.ts";
import { CTypedValue } from "../../interop/objects/inputs.ts";
import { CObject } from "../../interop/objects/object.ts";
import type { ConstantInt } from "../../ir/constants.ts";
import { i8 } from "../../ir/types.ts";
import { Value } from "../../ir/value.ts";
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import { encodeFloat, floatBitsToNumber } from "../../support/floats.ts";
import { isAtomicScalar, readScratch, scratch } from "./atomics.ts";
import { fromOperand } from "./calls.ts";
import { emit, emitValue } from "./expressions.ts";
import type { Frame, Result } from "./frame.ts";
import { emitPointee, load, store } from "./lvalues.ts";

type Emitter = (f: Frame, call: BuiltinCall) => Result;

const OWN_EMITTERS: Record<string, Emitter | undefined> = {
  __builtin_va_start: emitListIntrinsic,
  __builtin_va_end: emitListIntrinsic,
  __builtin_va_copy: emitListIntrinsic,
  __builtin_va_arg(f, { args, type }) {
    const list = new CObject(f.b, c.va_list, emitPointee(f, args[0]));
    return fromOperand(f, vaArg(f.b, list, type, f.unit.nonCopyable), type);
  },
  __builtin_flt_rounds: (f) => f.b.intrinsic("get.rounding"),
  __builtin_readcyclecounter: (f) => f.b.intrinsic("readcyclecounter"),
  __builtin_memcpy: emitTransfer,
  __builtin_memmove: emitTransfer,
  __builtin_memset(f, { args }) {
    const [to, byte, size] = args.map((argument) => emitValue(f, argument));
    f.b.memset(to, f.b.trunc(byte, i8), size);
    return to;
  },
  __builtin_shufflevector(f, { args }) {
    const [first, second, ...lanes] = args.map((argument) => emitValue(f, argument));
    // Any value will do for the lane -1.
    return f.b.shuffleVector(
      first,
      second,
      lanes.map((lane) => Math.max(Number((lane as ConstantInt).signed), 0)),
    );
  },
  __builtin_expect_with_probability(f, { name, args }) {
    const known = evaluate(args[2], f.target);
    if (!isFloatValue(known)) throw new UsageError(`the probability of ${name} must be a constant`);
    const probability = floatBitsToNumber(encodeFloat(known, "double"), "double");
    return callBuiltin(f.b, name, [emitValue(f, args[0]), emitValue(f, args[1]), probability]);
  },
  __builtin_assume(f, { name, args }) {
    // Its operand is never evaluated, so only one that plainly has no effect can be passed on.
    if (isPure(args[0])) callBuiltin(f.b, name, [emitValue(f, args[0])]);
    return undefined;
  },
  __builtin_frame_address: emitFrameQuery,
  __builtin_return_address: emitFrameQuery,
  __builtin_object_size: emitObjectSize,
  __builtin_dynamic_object_size: emitObjectSize,
};

export function emitBuiltin(f: Frame, call: BuiltinCall): Result {
  const { b } = f;
  const { name, args, type } = call;
  f.at(call.offset);
  const own = /^__builtin_(add|sub)cl*$/.test(name) ? emitWithCarry : OWN_EMITTERS[name];
  if (own) return own(f, call);
  if (name.endsWith("_n") && !isAtomicScalar(f, (args[0].type as CPointerType).pointee))
    return emitAtomicInMemory(f, call);

  const needsSigns = /^__builtin_(add|sub|mul)_overflow$/.test(name);
  const inputs = args.map((argument) => inputFor(f, argument, needsSigns));
  const result: Value | CheckedResult = callBuiltin(b, name, inputs);
  f.reopen();
  if (type.kind === "void") return undefined;
  const value = result instanceof Value ? result : result.overflow;
  return value.type.kind === "integer" ? b.intCast(value, f.shape(type).value, { signed: false }) : value;
}

/** A pointer keeps its C type, which says what it points to. */
function inputFor(f: Frame, argument: Expression, needsSign = false): Value | CTypedValue {
  const value = emitValue(f, argument);
  const isTyped = needsSign || (argument.type.kind === "pointer" && value.kind !== "zero");
  return isTyped ? new CTypedValue(argument.type, value) : value;
}

/** An atomic access to a struct, vector or complex number: the form of the builtin that takes each value by address. */
function emitAtomicInMemory(f: Frame, { name, args, type }: BuiltinCall): Result {
  const { b } = f;
  const { pointee } = args[0].type as CPointerType;
  const generic = name.slice(0, -"_n".length);
  const object = new CObject(b, pointee, emitPointee(f, args[0]));
  const valuesFrom = (first: number) => args.slice(first).map((argument) => emitValue(f, argument));
  if (generic === "__atomic_compare_exchange") {
    // The expected value lacks any padding that `_Atomic` adds, so it goes through a copy that has it.
    const { type: plain } = args[2];
    const place = emitPointee(f, args[1]);
    const [desired, options] = [scratch(f, pointee, emit(f, args[2])), valuesFrom(3)];
    const expected = scratch(f, pointee, load(f, place, plain));
    const isDone = callBuiltin(b, generic, [object, expected, desired, ...options]);
    b.if(b.not(isDone), () => store(f, place, plain, readScratch(f, expected)));
    return isDone;
  }
  const given = generic === "__atomic_load" ? [] : [scratch(f, pointee, emit(f, args[1]))];
  const received = type.kind === "void" ? [] : [scratch(f, pointee)];
  callBuiltin(b, generic, [object, ...given, ...received, ...valuesFrom(1 + given.length)]);
  return received[0] && readScratch(f, received[0]);
}

function emitListIntrinsic(f: Frame, { name, args }: BuiltinCall): Result {
  const { callingConvention, functionType } = f.b.function;
  const intrinsic = name.slice("__builtin_".length);
  if (intrinsic === "va_start" && !functionType.variadic)
    throw new UsageError("the function has no '...', so it cannot use va_start");
  if (callingConvention === "win64cc" || callingConvention === "x86_64_sysvcc") {
    throw new UnsupportedError(`${intrinsic} is not supported in a function with another system's calling convention`);
  }
  f.b.intrinsic(
    intrinsic,
    args.map((list) => emitValue(f, list)),
  );
  return undefined;
}

/** `__builtin_addc` and `__builtin_subc`, which take a carry and store one. */
function emitWithCarry(f: Frame, { name, args, type }: BuiltinCall): Result {
  const { b } = f;
  const step = name.includes("add") ? builtins.uadd_overflow : builtins.usub_overflow;
  const [left, right, carry] = args.slice(0, 3).map((argument) => emitValue(f, argument));
  const first = step(b, left, right);
  const second = step(b, first.value, carry);
  store(f, emitPointee(f, args[3]), type, b.zext(b.or(first.overflow, second.overflow), left.type));
  return second.value;
}

function emitFrameQuery(f: Frame, { name, args }: BuiltinCall): Result {
  const level = emitValue(f, args[0]) as ConstantInt;
  if (level.signed > 0n) f.unit.walksFrames = true;
  return callBuiltin(f.b, name, [level]);
}

function emitTransfer(f: Frame, { name, args }: BuiltinCall): Result {
  const [to, from, size] = args.map((argument) => emitValue(f, argument));
  f.b[name === "__builtin_memcpy" ? "memcpy" : "memmove"](to, from, size);
  return to;
}

/** It does not evaluate its operand. Where that might have an effect, the answer is "unknown". */
function emitObjectSize(f: Frame, { name, args: [pointer, mode], type }: BuiltinCall): Result {
  const kind = emitValue(f, mode) as ConstantInt;
  if (isPure(pointer)) return callBuiltin(f.b, name, [emitValue(f, pointer), kind]);
  return kind.signed < 2n ? f.b.not(f.shape(type).value.zero()) : f.shape(type).value.zero();
}

function isPure(e: Expression): boolean {
  switch (e.kind) {
    case "integer":
    case "float":
    case "string":
    case "variable":
    case "placeholder":
      return true;
    case "load":
      return e.operand.kind === "variable" && !e.operand.type.volatile && e.operand.type.kind !== "atomic";
    case "address":
    case "convert":
    case "unary":
      return isPure(e.operand);
    case "member":
      return isPure(e.object);
    case "dereference":
      return isPure(e.pointer);
    case "advance":
      return isPure(e.pointer) && isPure(e.index);
    case "arithmetic":
    case "comparison":
    case "logical":
      return e.operator !== "/" && isPure(e.left) && isPure(e.right);
    default:
      return false;
  }
}
