// The classes of an object's eightbytes: System V AMD64 ABI, 3.2.3 "Classification".
import { alignOf, type CFieldLayout, naturalAlignOf, recordLayout, sizeOf } from "../../c/layout.ts";
import { floatFormat, resolveType } from "../../c/resolve.ts";
import { type CArrayType, type CRecordType, type CType, type CVectorType, isInteger } from "../../c/types.ts";
import { type Target, widestX86Vector } from "../../target/target.ts";
import { hasFlexibleArray, isUnnamedBitField, RecordMemo } from "../shapes.ts";

export type EightbyteClass = "NO_CLASS" | "INTEGER" | "SSE" | "SSEUP" | "X87" | "X87UP" | "COMPLEX_X87" | "MEMORY";

/** The class of the first eightbyte, and that of the rest. */
export type Classes = readonly [low: EightbyteClass, high: EightbyteClass];

const NOTHING: Classes = ["NO_CLASS", "NO_CLASS"];
const MEMORY: Classes = ["MEMORY", "MEMORY"];
const VECTOR: Classes = ["SSE", "SSEUP"];

const knownClasses = new RecordMemo<Classes>();

/** GCC keeps wide vectors of `__int128` in memory, and Clang follows it on Linux. */
export function isInt128Vector(type: CType, target: Target): boolean {
  if (type.kind !== "vector" || !target.abi.int128VectorsInMemory) return false;
  return type.element.kind === "integer" && type.element.rank === "__int128";
}

/** Classifies an object at `offset` in an argument. Vectors wider than 16 bytes go in registers only if `named`. */
export function classesOf(written: CType, offset: number, named: boolean, target: Target): Classes {
  const type = resolveType(written, target);
  const size = sizeOf(type, target);
  switch (type.kind) {
    case "bool":
    case "integer":
    case "bitint":
    case "pointer":
      if (size > 16) return MEMORY;
      return size > 8 ? ["INTEGER", "INTEGER"] : at(offset, "INTEGER");
    case "float":
      if (type.name === "__fp16") return MEMORY;
      if (size <= 8) return at(offset, "SSE");
      return floatFormat(type, target) === "fp128" ? VECTOR : ["X87", "X87UP"];
    case "complex": {
      const { element } = type;
      const isX87 = element.kind === "float" && floatFormat(element, target) === "x86_fp80";
      if (size > 16) return isX87 ? at(offset, "COMPLEX_X87") : MEMORY;
      const kind = isInteger(element) ? "INTEGER" : "SSE";
      return size > 8 ? [kind, kind] : spanning(offset, offset + size / 2, kind);
    }
    case "vector":
      return vectorClasses(type, size, offset, named, target);
    case "array":
      return arrayClasses(type, size, offset, named, target);
    case "struct":
    case "union":
      return knownClasses.get(type, target, offset * 2 + Number(named), () =>
        recordClasses(type, size, offset, named, target),
      );
    default:
      return MEMORY;
  }
}

function at(offset: number, kind: EightbyteClass): Classes {
  return offset < 8 ? [kind, "NO_CLASS"] : ["NO_CLASS", kind];
}

function spanning(first: number, last: number, kind: EightbyteClass): Classes {
  return first < 8 && last >= 8 ? [kind, kind] : at(first, kind);
}

function vectorClasses(type: CVectorType, size: number, offset: number, named: boolean, target: Target): Classes {
  if (size <= 4) return spanning(offset, offset + size - 1, "INTEGER");
  if (size === 8) {
    // For the sake of older compilers, a lone double goes in memory, and on some systems a lone long is an integer.
    if (type.length === 1 && type.element.kind === "float") return MEMORY;
    return spanning(offset, offset + 7, type.length === 1 && target.abi.loneLongVectorIsInteger ? "INTEGER" : "SSE");
  }
  if (size === 16) return VECTOR;
  return named && size <= widestX86Vector(target) && !isInt128Vector(type, target) ? VECTOR : MEMORY;
}

function arrayClasses(type: CArrayType, size: number, offset: number, named: boolean, target: Target): Classes {
  if (size > 64 || offset % alignOf(type.element, target) !== 0) return MEMORY;
  const step = sizeOf(type.element, target);
  // Clang leaves such an array out, so that in a union a wide vector beside it decides alone.
  if (size > 16 && (size !== step || size > widestX86Vector(target))) return NOTHING;
  const count = Math.min(type.length ?? 0, step === 0 ? 1 : size);
  let classes = NOTHING;
  for (let index = 0; index < count; index++) {
    classes = mergeBoth(classes, classesOf(type.element, offset + index * step, named, target));
  }
  return cleanUp(classes, size, target);
}

function recordClasses(type: CRecordType, size: number, offset: number, named: boolean, target: Target): Classes {
  if (size > 64 || hasFlexibleArray(type)) return MEMORY;
  const fieldClasses = (field: CFieldLayout): Classes => {
    const start = offset + field.offset;
    if (size > 16) {
      const fillsRecord = type.kind === "union" || sizeOf(field.type, target) === size;
      if (!fillsRecord || size > widestX86Vector(target)) return MEMORY;
    }
    if (field.bits) return spanning(start, offset + (field.offsetBits + field.bits - 1) / 8, "INTEGER");
    return start % naturalAlignOf(field.type, target) === 0 ? classesOf(field.type, start, named, target) : MEMORY;
  };
  let classes = NOTHING;
  for (const field of recordLayout(type, target).fields) {
    if (!isUnnamedBitField(field)) classes = mergeBoth(classes, fieldClasses(field));
    if (classes.includes("MEMORY")) return MEMORY;
  }
  return cleanUp(classes, size, target);
}

function mergeBoth(a: Classes, b: Classes): Classes {
  return [merge(a[0], b[0]), merge(a[1], b[1])];
}

/** Step 4 of the classification of aggregates. */
function merge(a: EightbyteClass, b: EightbyteClass): EightbyteClass {
  if (a === b || b === "NO_CLASS") return a;
  if (a === "NO_CLASS") return b;
  if (a === "MEMORY" || b === "MEMORY") return "MEMORY";
  if (a === "INTEGER" || b === "INTEGER") return "INTEGER";
  return a.includes("X87") || b.includes("X87") ? "MEMORY" : "SSE";
}

/** Step 5, the post-merger cleanup. macOS predates its rule for X87UP. */
function cleanUp(classes: Classes, size: number, target: Target): Classes {
  const [low, high] = classes;
  if (low === "MEMORY" || high === "MEMORY") return MEMORY;
  if (high === "X87UP" && low !== "X87" && target.abi.loneX87UpInMemory) return MEMORY;
  if (size > 16 && (low !== "SSE" || high !== "SSEUP")) return MEMORY;
  return high === "SSEUP" && low !== "SSE" ? [low, "SSE"] : classes;
}
