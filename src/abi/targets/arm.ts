// Procedure Call Standard for the Arm Architecture (AAPCS): 6.4 "Result Return", 6.5 "Parameter Passing", and 7.1 for
// the variant that uses VFP registers.
import { alignOf, sizeOf } from "../../c/layout.ts";
import type { CType, CVectorType } from "../../c/types.ts";
import { arrayType, vectorType } from "../../ir/compound-types.ts";
import { i16, i32, intType } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";
import { homogeneousType } from "../ir-types.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyArguments, classifyResult, type Subject } from "../rules.ts";
import {
  baseElement,
  type HomogeneousRules,
  homogeneous,
  isAggregate,
  isBitIntOver,
  isEmptyRecord,
  isPowerOfTwo,
  isZeroLengthArray,
  recordTest,
  unadjustedAlign,
} from "../shapes.ts";

const HOMOGENEOUS: HomogeneousRules = {
  isBase: (type, target) => (type.kind === "float" ? sizeOf(type, target) >= 4 : isShortVector(type, target)),
  limit: () => 4,
  skipsZeroWidthBitFields: true,
};

export function classifyArm(call: Call): Classified {
  // A variadic function follows the base standard throughout (7.1.2).
  const usesVfp = call.target.floatAbi === "hard" && !call.variadic;
  return {
    result: classifyResult(call, (value) => result(value, usesVfp)),
    args: classifyArguments(call, (value) => argument(value, usesVfp)),
  };
}

function result(value: Subject, usesVfp: boolean): Passing {
  const { type, target } = value;
  const size = sizeOf(type, target);
  if (type.kind === "vector" && size > 16) return value.indirect("vector larger than 16 bytes");
  if (type.kind === "vector" && lacksElement(type, target)) return coerceVector(value);
  if (isBitIntOver(type, 64)) return value.indirect("wider than 64 bits");
  if (!isAggregate(type)) return value.scalar();
  if (size === 0 || isEmptyRecord(type)) return value.ignore("empty record");
  const uniform = usesVfp && asHomogeneous(value);
  if (uniform) return uniform;
  if (size > 4) return value.indirect("aggregate larger than 4 bytes");
  return value.coerce(size > 2 ? i32 : intType(size * 8), "aggregate of at most 4 bytes");
}

function argument(value: Subject, usesVfp: boolean): Passing {
  const { type, target } = value;
  const size = sizeOf(type, target);
  if (isIllegalVector(type, target)) return coerceVector(value);
  if (isBitIntOver(type, 64)) return value.indirect("wider than 64 bits", { byval: true });
  if (!isAggregate(type)) return value.scalar();
  if (size === 0 || isEmptyRecord(type)) return value.ignore("empty record");
  const uniform = usesVfp && asHomogeneous(value);
  if (uniform) return uniform;

  const natural = unadjustedAlign(type, target);
  const align = natural > 4 ? 8 : 4;
  if (size > 64) return value.indirect("larger than 64 bytes", { byval: true, align, realign: natural > align });
  return value.coerce(arrayType(intType(align * 8), Math.ceil(size / align)), "aggregate of at most 64 bytes");
}

function asHomogeneous(value: Subject): Passing | undefined {
  const { type, target } = value;
  const uniform = homogeneous(type, target, HOMOGENEOUS);
  if (!uniform) return undefined;
  const { base, count } = uniform;
  const reason = "homogeneous aggregate";
  if (base.kind === "vector" && holdsHalfVector(type) && !target.hasFeature("fullfp16")) {
    return value.coerce(arrayType(vectorType(i32, sizeOf(base, target) / 4), count), reason);
  }
  const natural = unadjustedAlign(type, target);
  const isOveraligned = !value.isResult && natural >= 8 && natural > alignOf(base, target);
  return value.directOr(() => homogeneousType(uniform, target), reason, {
    flatten: false,
    alignStack: isOveraligned ? 8 : undefined,
  });
}

const holdsHalfVector: (type: CType) => boolean = recordTest((fields) =>
  fields.some(({ type }) => {
    const element = baseElement(type);
    if (isZeroLengthArray(type)) return false;
    return element.kind === "vector" ? halfFormat(element) !== undefined : holdsHalfVector(element);
  }),
);

function halfFormat({ element }: CVectorType): "half" | "bfloat" | undefined {
  if (element.kind !== "float") return undefined;
  if (element.name === "__bf16") return "bfloat";
  return element.name === "_Float16" || element.name === "__fp16" ? "half" : undefined;
}

/** Whether the back end would widen the elements, which would make the convention depend on the CPU. */
function lacksElement(type: CVectorType, target: Target): boolean {
  return halfFormat(type) === "half" && !target.hasFeature("fullfp16");
}

/** Whether a vector is one that the back end cannot pass as it is. */
export function isIllegalVector(type: CType, target: Target): boolean {
  if (type.kind !== "vector") return false;
  if (lacksElement(type, target)) return true;
  if (target.abi.passesOddVectors) return !isPowerOfTwo(type.length) && type.length !== 3;
  return !isPowerOfTwo(type.length) || sizeOf(type, target) <= 4;
}

/** Whether `type` is a vector of 8 or 16 bytes, which both Arm standards keep in one register. */
export function isShortVector(type: CType, target: Target): boolean {
  return type.kind === "vector" && [8, 16].includes(sizeOf(type, target));
}

/** How both Arm standards pass a vector that has no register form. */
export function coerceVector(value: Subject): Passing {
  const size = sizeOf(value.type, value.target);
  if (size > 16) return value.indirect("vector larger than 16 bytes");
  const reason = "vector with no register form";
  if (size <= 2 && value.target.abi.tinyVectorIsI16) return value.coerce(i16, reason);
  return value.coerce(size <= 4 ? i32 : vectorType(i32, size / 4), reason);
}
