// ELF Application Binary Interface s390x Supplement, 1.2.3 "Parameter Passing" and 1.2.5 "Return Values".
import { sizeOf } from "../../c/layout.ts";
import { type CType, isRecord } from "../../c/types.ts";
import { double, float, half, intType } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";
import { valueType } from "../ir-types.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyArguments, classifyResult, type Subject } from "../rules.ts";
import { fieldsOf, hasFlexibleArray, isAggregate, isRegisterSize } from "../shapes.ts";

export function classifyS390x(call: Call): Classified {
  return { result: classifyResult(call, result), args: classifyArguments(call, argument) };
}

function result(value: Subject): Passing {
  const { type, target } = value;
  if (fitsVectorRegister(type, target)) return value.direct("vector of at most 16 bytes");
  if (isCompound(type)) return value.indirect("aggregates and other vectors return in memory");
  return sizeOf(type, target) > 8 ? value.indirect("larger than 8 bytes") : value.scalar(64);
}

function argument(value: Subject): Passing {
  const { type, target } = value;
  const size = sizeOf(type, target);
  const inner = unwrap(type);
  if (fitsVectorRegister(inner, target) && sizeOf(inner, target) === size) {
    return value.coerce(valueType(inner, target), "vector of at most 16 bytes");
  }
  if (!isRegisterSize(size)) return value.indirect("not of 1, 2, 4 or 8 bytes");
  if (!isRecord(type)) return isCompound(type) ? value.indirect("neither a scalar nor a record") : value.scalar(64);
  if (hasFlexibleArray(type)) return value.indirect("has a flexible array member");
  if (inner.kind === "float" && inner.name !== "__fp16" && target.floatAbi === "hard") {
    return value.coerce(size === 2 ? half : size === 4 ? float : double, "struct of a single float");
  }
  return value.coerce(intType(size * 8), "record of 1, 2, 4 or 8 bytes", { noext: size <= 4 });
}

function isCompound(type: CType): boolean {
  return type.kind === "vector" || isAggregate(type);
}

function fitsVectorRegister(type: CType, target: Target): boolean {
  return type.kind === "vector" && target.hasFeature("vector") && sizeOf(type, target) <= 16;
}

/** Looks through structs of exactly one member. Unlike elsewhere, padding may follow, and arrays and unions stay. */
function unwrap(type: CType): CType {
  const fields = fieldsOf(type);
  return type.kind === "struct" && fields.length === 1 ? unwrap(fields[0].type) : type;
}
