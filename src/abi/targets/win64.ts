// Microsoft's "x64 calling convention": parameter passing and return values.
import { sizeOf } from "../../c/layout.ts";
import { floatFormat } from "../../c/resolve.ts";
import { isRecord } from "../../c/types.ts";
import { vectorType } from "../../ir/compound-types.ts";
import { i64, intType } from "../../ir/types.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyResult, Subject } from "../rules.ts";
import { hasFlexibleArray, isAggregate, isRegisterSize } from "../shapes.ts";
import { inVectorRegisters, VECTORCALL_REGISTERS, vectorRegisterCount } from "./vectorcall.ts";

export function classifyWin64(call: Call): Classified {
  const isVectorcall = call.convention === "x86_vectorcallcc";
  const result = classifyResult(call, (value) =>
    isVectorcall && vectorRegisterCount(value) > 0 ? value.direct("floats or vectors") : classifyWin64Value(value),
  );

  const values = call.args.map((type) => new Subject(type, call.target, "opaque argument"));
  const needs = values.map((value) => (isVectorcall ? vectorRegisterCount(value) : 0));
  // Floats and vectors take the register of their position; aggregates then share those that are left.
  const hasOwnRegister = (index: number) =>
    index < VECTORCALL_REGISTERS && needs[index] > 0 && !isAggregate(values[index].type);
  let left = VECTORCALL_REGISTERS - values.filter((_, index) => hasOwnRegister(index)).length;

  const args = values.map((value, index) => {
    if (hasOwnRegister(index)) return value.direct("float or vector");
    const isHomogeneous = needs[index] > 0 && isAggregate(value.type);
    // Clang applies this rule even to a record that cannot be copied.
    if (isHomogeneous && needs[index] <= left) {
      left -= needs[index];
      return inVectorRegisters(value);
    }
    if (call.isNonCopyable(value.type)) return value.nonCopyable();
    return isHomogeneous ? value.indirect("too few vector registers are left") : classifyWin64Value(value);
  });
  return { result, args };
}

/** The rules of the default convention, which variadic functions on Arm64EC follow too. */
export function classifyWin64Value(value: Subject): Passing {
  const { type, target } = value;
  const size = sizeOf(type, target);
  const tooLarge = "not of 1, 2, 4 or 8 bytes";
  if (hasFlexibleArray(type)) return value.indirect("has a flexible array member");
  if (isRecord(type) || type.kind === "complex") {
    if (!isRegisterSize(size)) return value.indirect(tooLarge);
    return value.coerce(intType(size * 8), "aggregate of 1, 2, 4 or 8 bytes");
  }
  if (type.kind === "bool") return value.extend("_Bool is extended");
  if (size <= 8 || type.kind === "vector" || type.kind === "atomic") {
    return value.direct(type.kind === "vector" ? "vector" : "scalar");
  }
  const isX87 = type.kind === "float" && floatFormat(type, target) === "x86_fp80";
  // Under ms_abi on another system, Clang leaves a long double to the back end.
  if (type.kind === "float" && type.name === "long double" && !target.abi.isWindows) return value.direct("scalar");
  if (!value.isResult || isX87 || type.kind === "bitint") return value.indirect(tooLarge);
  return value.coerce(vectorType(i64, 2), "16-byte scalars return as vectors");
}
