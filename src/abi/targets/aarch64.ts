// Procedure Call Standard for the Arm 64-bit Architecture (AAPCS64), 6.8 "Parameter passing" and 6.9 "Result return",
// with the departures in Apple's "Writing ARM64 code for Apple platforms" and Microsoft's ARM64 and Arm64EC overviews.
import { sizeOf } from "../../c/layout.ts";
import { resolveType } from "../../c/resolve.ts";
import { type CType, isRecord } from "../../c/types.ts";
import { arrayType } from "../../ir/compound-types.ts";
import { i64, i128, intType, ptr } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";
import { homogeneousType } from "../ir-types.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyArguments, classifyResult, Subject } from "../rules.ts";
import {
  baseElement,
  fieldsOf,
  type HomogeneousRules,
  homogeneous,
  isAggregate,
  isEmptyRecord,
  isNarrowInteger,
  isPowerOfTwo,
  RecordMemo,
  unadjustedAlign,
} from "../shapes.ts";
import { coerceVector, isShortVector } from "./arm.ts";
import { classifyWin64Value } from "./win64.ts";

/** Homogeneous floating-point and short-vector aggregates (5.10.5). */
export const AARCH64_HOMOGENEOUS: HomogeneousRules = {
  isBase: (type, target) => type.kind === "float" || isShortVector(type, target),
  limit: () => 4,
  skipsZeroWidthBitFields: true,
};

export function classifyAArch64(call: Call): Classified {
  const { target, variadic } = call;
  const followsX64 = variadic && target.abi.variant === "arm64ec";
  const avoidsFloatRegisters = variadic && (target.abi.isWindows || call.convention === "win64cc");
  const args = classifyArguments(call, (value) =>
    followsX64 ? classifyWin64Value(value) : argument(value, avoidsFloatRegisters),
  );
  // Microsoft passes the address of such a result in x0, not x8, and `inreg` tells the back end so.
  if (target.abi.usesMicrosoftCxx && call.isNonCopyable(call.result)) {
    return { result: new Subject(call.result, target, "result").nonCopyable(true), args };
  }
  return { result: classifyResult(call, result), args };
}

function result(value: Subject): Passing {
  const { type, target } = value;
  const size = sizeOf(type, target);
  if (type.kind === "vector" && size > 16) return value.indirect("vector larger than 16 bytes");
  if (!isAggregate(type)) return scalar(value);
  if (size === 0 || isEmptyRecord(type)) return value.ignore("empty record");
  const uniform = homogeneous(type, target, AARCH64_HOMOGENEOUS);
  if (uniform) return value.directOr(() => homogeneousType(uniform, target), "homogeneous aggregate");
  if (size > 16) return value.indirect("larger than 16 bytes");
  const reason = "aggregate of at most 16 bytes";
  if (size <= 8) return value.coerce(target.bigEndian ? i64 : intType(size * 8), reason);
  return value.coerce(value.align < 16 ? arrayType(i64, 2) : i128, reason);
}

function argument(value: Subject, avoidsFloatRegisters: boolean): Passing {
  const { type, target } = value;
  if (isIllegalVector(type, target)) return coerceVector(value);
  if (!isAggregate(type)) return scalar(value);
  const size = sizeOf(type, target);
  if (size === 0 || isEmptyRecord(type)) return value.ignore("empty record");

  const isStandard = target.abi.variant === "aapcs64";
  const isPairAligned = (isStandard ? unadjustedAlign(type, target) : value.align) >= 16;
  const uniform = !avoidsFloatRegisters && homogeneous(type, target, AARCH64_HOMOGENEOUS);
  if (uniform) {
    const alignStack = isPairAligned ? 16 : 8;
    return value.coerce(homogeneousType(uniform, target), "homogeneous aggregate", isStandard ? { alignStack } : {});
  }
  if (size > 16) return value.indirect("larger than 16 bytes");
  if (isPairAligned) return value.coerce(isStandard ? i128 : intType(value.align * 8), "aggregate aligned to 16 bytes");
  const word = holdsOnlyPointers(type, target) ? ptr : i64;
  return value.coerce(size <= 8 ? word : arrayType(word, 2), "aggregate of at most 16 bytes");
}

function scalar(value: Subject): Passing {
  const isNarrow = isNarrowInteger(value.type, value.target, 32);
  const isExtended = value.target.abi.variant === "apple-arm64";
  return isNarrow && !isExtended ? value.direct("narrow integers are not extended") : value.scalar();
}

/** Whether a vector is one that the back end cannot pass as it is. */
export function isIllegalVector(type: CType, target: Target): boolean {
  if (type.kind !== "vector") return false;
  const size = sizeOf(type, target);
  return !isPowerOfTwo(type.length) || !(size === 8 || (size === 16 && type.length > 1));
}

const knownPointerRecords = new RecordMemo<boolean>();

function holdsOnlyPointers(type: CType, target: Target): boolean {
  if (!isRecord(type) || isEmptyRecord(type)) return false;
  return knownPointerRecords.get(type, target, 0, () =>
    fieldsOf(type).every((field) => {
      const element = resolveType(baseElement(field.type), target);
      return element.kind === "pointer" || holdsOnlyPointers(element, target);
    }),
  );
}
