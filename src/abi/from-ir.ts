// Infers the C type that corresponds to an IR type, as written by a front end that does no ABI lowering.
import { c } from "../c/constructors.ts";
import type { CType } from "../c/types.ts";
import type { Type } from "../ir/types.ts";
import type { Target } from "../target/target.ts";

/** IR has no signs, so integers are taken as signed. */
const INTEGERS: Partial<Record<number, CType>> = {
  1: c.bool,
  8: c.signedChar,
  16: c.short,
  32: c.int,
  64: c.longLong,
  128: c.int128,
};
const FLOATS: Partial<Record<string, CType>> = {
  half: c.float16,
  bfloat: c.bfloat16,
  float: c.float,
  double: c.double,
  fp128: c.float128,
};

/** The C types of IR types, as far as they are known. */
export type KnownTypes = Map<Type, CType | undefined>;

/** Undefined where C has no such type, as for `i24` or an opaque struct. It reads and adds to `known`. */
export function obviousCType(type: Type, target: Target, known: KnownTypes = new Map()): CType | undefined {
  if (!known.has(type)) known.set(type, translate(type, target, known));
  return known.get(type);
}

function translate(type: Type, target: Target, known: KnownTypes): CType | undefined {
  switch (type.kind) {
    case "void":
      return c.void;
    case "integer":
      return INTEGERS[type.bits];
    case "float":
      return type.format !== "double" && type.format === target.dataModel.longDoubleFormat
        ? c.longDouble
        : FLOATS[type.format];
    case "pointer":
      return type.addressSpace === 0 ? c.voidPointer : undefined;
    case "array": {
      const element = obviousCType(type.element, target, known);
      return element && c.array(element, type.length);
    }
    case "vector": {
      const element = obviousCType(type.element, target, known);
      const isPlain = !type.scalable && (element?.kind === "integer" || element?.kind === "float");
      return isPlain ? c.vector(element, type.length) : undefined;
    }
    case "struct": {
      if (type.opaque) return undefined;
      const members = type.fields.map((field) => obviousCType(field, target, known));
      if (!members.every((member) => member !== undefined)) return undefined;
      const fields = members.map((member, index) => ({ name: `f${index}`, type: member }));
      return c.struct(undefined, fields, { packed: type.packed });
    }
    default:
      return undefined;
  }
}
