// 64-Bit ELF V2 ABI Specification, 2.2.4 "Parameter Passing in Registers" and 2.2.6 "Return Values".
import { alignOf, sizeOf } from "../../c/layout.ts";
import { floatFormat } from "../../c/resolve.ts";
import type { CType } from "../../c/types.ts";
import { arrayType, structType } from "../../ir/compound-types.ts";
import { i64, intType } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";
import { homogeneousType, valueType } from "../ir-types.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyResult, Subject } from "../rules.ts";
import { type HomogeneousRules, homogeneous, isAggregate, singleElement } from "../shapes.ts";

const HOMOGENEOUS: HomogeneousRules = {
  isBase: (type, target) =>
    type.kind === "float" ? type.name !== "__fp16" && target.floatAbi === "hard" : isFullVector(type, target),
  // Eight registers, of which a pair of doubles takes two.
  limit: (base, target) => (base.kind === "float" && floatFormat(base, target) === "ppc_fp128" ? 4 : 8),
  skipsZeroWidthBitFields: false,
};

export function classifyPowerPC64(call: Call): Classified {
  const args = call.args.map((type) => {
    const value = new Subject(type, call.target, "argument");
    // Clang applies this rule first, and so even to a record that cannot be copied.
    const element = loneFloatOrVector(type, call.target);
    if (element)
      return value.coerce(valueType(element, call.target), "holds a single float or vector", { inreg: true });
    return call.isNonCopyable(type) ? value.nonCopyable() : argument(value);
  });
  return { result: classifyResult(call, result), args };
}

function result(value: Subject): Passing {
  const size = sizeOf(value.type, value.target);
  const shared = classifyShared(value, size);
  if (shared) return shared;
  if (size === 0) return value.ignore("has no size");
  if (size > 16) return value.indirect("larger than 16 bytes");
  return value.coerce(size > 8 ? structType([i64, i64]) : intType(size * 8), "aggregate of at most 16 bytes");
}

function argument(value: Subject): Passing {
  const { type, target } = value;
  const size = sizeOf(type, target);
  const shared = classifyShared(value, size);
  if (shared) return shared;

  const align = slotAlign(type, target);
  if (size === 0 || size > 64) {
    const reason = size === 0 ? "has no size" : "larger than the eight argument registers";
    return value.indirect(reason, { byval: true, align, realign: value.align > align });
  }
  const irType = size <= 8 ? intType(size * 8) : arrayType(intType(align * 8), Math.ceil(size / align));
  return value.coerce(irType, "aggregate of at most 64 bytes");
}

/** The rules that arguments and results have in common. */
function classifyShared(value: Subject, size: number): Passing | undefined {
  const { type, target } = value;
  if (type.kind === "complex") return value.direct("complex, as its two parts");
  if (type.kind === "vector" && size > 16) return value.indirect("vector larger than 16 bytes");
  if (type.kind === "vector" && size < 16) return value.coerce(intType(size * 8), "vector smaller than 16 bytes");
  if (!isAggregate(type)) return value.scalar(64);
  const uniform = homogeneous(type, target, HOMOGENEOUS);
  return uniform && value.coerce(homogeneousType(uniform, target), "homogeneous aggregate");
}

/** The alignment of an argument in the parameter save area (2.2.4.1). */
export function slotAlign(type: CType, target: Target): 8 | 16 {
  const whole = type.kind === "complex" ? type.element : type;
  const like = isAggregate(whole)
    ? (loneFloatOrVector(whole, target) ?? homogeneous(whole, target, HOMOGENEOUS)?.base)
    : whole;
  if (!like) return alignOf(whole, target) >= 16 ? 16 : 8;
  return isFullVector(like, target) || (like.kind === "float" && floatFormat(like, target) === "fp128") ? 16 : 8;
}

function loneFloatOrVector(type: CType, target: Target): CType | undefined {
  const element = singleElement(type, target);
  return element && (element.kind === "float" || isFullVector(element, target)) ? element : undefined;
}

function isFullVector(type: CType, target: Target): boolean {
  return type.kind === "vector" && sizeOf(type, target) === 16;
}
