import { UsageError } from "../support/errors.ts";
import type { CFunctionType, CIntegerType, CType } from "./types.ts";

/**
 * Formats `type` in C syntax, as a declaration of `name` if one is given: `int (*compare)(const void *, const void *)`.
 */
export function spell(type: CType, name = ""): string {
  if (typeof type?.kind !== "string") throw new UsageError(`spell takes a C type, such as c.int, not ${type}.`);
  let declarator = name;
  let inner = type;
  while (inner.typedefName === undefined) {
    if (inner.kind === "pointer") {
      declarator = `*${`${qualifiers(inner)}${declarator}`.trimEnd()}`;
      inner = inner.pointee;
      const bindsTighter = inner.kind === "array" || inner.kind === "function";
      if (bindsTighter && inner.typedefName === undefined) declarator = `(${declarator})`;
    } else if (inner.kind === "array") {
      declarator += `[${inner.length ?? (inner.variableLength ? "*" : "")}]`;
      inner = inner.element;
    } else if (inner.kind === "function") {
      declarator += `(${parameterList(inner)})${conventionAttributes(inner)}`;
      inner = inner.returns;
    } else {
      break;
    }
  }
  const gap = declarator === "" || declarator.startsWith("[") ? "" : " ";
  return `${qualifiers(inner)}${inner.typedefName ?? specifier(inner)}${gap}${declarator}`;
}

function qualifiers(type: CType): string {
  return `${type.const ? "const " : ""}${type.volatile ? "volatile " : ""}${type.restrict ? "restrict " : ""}`;
}

function parameterList(type: CFunctionType): string {
  if (type.noPrototype) return "";
  const params = type.params.map((param) => spell(param.type, param.name));
  if (type.variadic) params.push("...");
  return params.join(", ") || "void";
}

function conventionAttributes({ callingConvention, regparm }: CFunctionType): string {
  const convention = callingConvention && callingConvention !== "cdecl" ? ` __attribute__((${callingConvention}))` : "";
  return regparm === undefined ? convention : `${convention} __attribute__((regparm(${regparm})))`;
}

function specifier(type: CType): string {
  switch (type.kind) {
    case "bool":
      return "_Bool";
    case "integer":
      return integerName(type);
    case "bitint":
      return `${type.signed ? "" : "unsigned "}_BitInt(${type.bits})`;
    case "float":
      return type.name;
    case "complex":
      return `_Complex ${spell(type.element)}`;
    case "vector":
      return `${spell(type.element)} __attribute__((vector_size(${type.length} * sizeof(${spell(type.element)}))))`;
    case "atomic":
      return `_Atomic(${spell(type.value)})`;
    case "struct":
    case "union":
    case "enum":
      return `${type.kind} ${type.definition.tag ?? "(unnamed)"}`;
    case "unsupported":
      return type.spelling;
    default:
      return type.kind;
  }
}

function integerName({ rank, signed }: CIntegerType): string {
  if (rank === "wchar") return "wchar_t";
  if (rank === "intptr") return signed ? "intptr_t" : "uintptr_t";
  if (signed === false) return `unsigned ${rank}`;
  return rank === "char" && signed ? "signed char" : rank;
}
