import type { Type } from "../types.ts";

const FLOAT_SUFFIXES = {
  half: "f16",
  bfloat: "bf16",
  float: "f32",
  double: "f64",
  x86_fp80: "f80",
  fp128: "f128",
  ppc_fp128: "ppcf128",
};
const SPECIAL_SUFFIXES = { void: "isVoid", metadata: "Metadata", x86_amx: "x86amx", token: "token", label: "label" };

function mangleAll(types: readonly Type[], before = ""): string {
  return types.map((type) => before + mangleType(type)).join("");
}

/** A type as it stands in the name of an overloaded intrinsic, such as `v4f32` or `p0`. */
export function mangleType(type: Type): string {
  switch (type.kind) {
    case "integer":
      return `i${type.bits}`;
    case "float":
      return FLOAT_SUFFIXES[type.format];
    case "pointer":
      return `p${type.addressSpace}`;
    case "array":
      return `a${type.exactLength}${mangleType(type.element)}`;
    case "vector":
      return `${type.scalable ? "nx" : ""}v${type.length}${mangleType(type.element)}`;
    case "struct":
      return type.name === undefined ? `sl_${mangleAll(type.fields)}s` : `s_${type.name}s`;
    case "function":
      return `f_${mangleAll(type.parts)}${type.variadic ? "vararg" : ""}f`;
    case "target":
      return `t${type.name}${mangleAll(type.types, "_")}${type.integers.map((integer) => `_${integer}`).join("")}t`;
    default:
      return SPECIAL_SUFFIXES[type.kind];
  }
}
