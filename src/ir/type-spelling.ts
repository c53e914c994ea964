import { quote } from "./spelling.ts";
import type { StructType, Type } from "./types.ts";

/** Spells a type as LLVM does, asking `spellNamed` for each named struct. */
export function spellType(type: Type, spellNamed: (struct: StructType) => string): string {
  const spell = (part: Type): string => spellType(part, spellNamed);
  switch (type.kind) {
    case "integer":
      return `i${type.bits}`;
    case "float":
      return type.format;
    case "pointer":
      return type.addressSpace === 0 ? "ptr" : `ptr addrspace(${type.addressSpace})`;
    case "array":
      return `[${type.exactLength} x ${spell(type.element)}]`;
    case "vector":
      return `<${type.scalable ? "vscale x " : ""}${type.length} x ${spell(type.element)}>`;
    case "struct":
      return type.name === undefined ? spellStructBody(type, spell) : spellNamed(type);
    case "function":
      return `${spell(type.returns)} (${[...type.params.map(spell), ...(type.variadic ? ["..."] : [])].join(", ")})`;
    case "target":
      return `target(${[quote(type.name), ...type.types.map(spell), ...type.integers].join(", ")})`;
    default:
      return type.kind;
  }
}

/** Spells what follows `= type` for a named struct. */
export function spellStructBody(type: StructType, spell: (field: Type) => string): string {
  if (type.opaque) return "opaque";
  const body = type.fields.length === 0 ? "{}" : `{ ${type.fields.map(spell).join(", ")} }`;
  return type.packed ? `<${body}>` : body;
}

/** A sentence to end an error about two types that differ and yet are spelled alike; "" for any other pair. */
export function sameNameHint(found: Type | undefined, wanted: Type): string {
  if (found === wanted || String(found) !== String(wanted)) return "";
  return (
    ". These are two different struct types with the same name: each call of namedStruct or parseModule makes new " +
    "ones. Reuse one type; module.structTypes lists those of a parsed module"
  );
}
